import fc from 'fast-check';
import { mostly, name, number, text } from './scalars.ts';

/** One typed value, as someone might write it and as flowir must write it. */
export interface Spelled {
  written: string;
  compact: string;
}

const space = fc.constantFrom('', '', '', ' ', '\r\n', '\t ');
const verbatim = (written: string): Spelled => ({ written, compact: written });

function escaped(character: string, upperCase: boolean): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  return units.map((hex) => `\\u${upperCase ? hex.toUpperCase() : hex}`).join('');
}

function spelledString(value: fc.Arbitrary<string>): fc.Arbitrary<Spelled> {
  return fc.tuple(value, fc.nat(255)).map(([string, style]) => {
    const characters = [...string].map((character, i) => {
      if ((style >> (i % 7)) & 1) return escaped(character, style > 127);
      return character === '/' && style > 127 ? '\\/' : JSON.stringify(character).slice(1, -1);
    });
    return { written: `"${characters.join('')}"`, compact: JSON.stringify(string) };
  });
}

const scalar = fc.oneof(
  fc.constantFrom('null', 'false', 'true', '-0', '1.0', '1E+2', '1e-999', '9007199254740993').map(verbatim),
  number.map(String).map(verbatim),
  fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,2})?$/).map(verbatim),
  spelledString(text),
);

function enclose(open: string, parts: Spelled[], close: string, gap: string): Spelled {
  return {
    written: `${open}${gap}${parts.map(({ written }) => written).join(`${gap},${gap}`)}${gap}${close}`,
    compact: `${open}${parts.map(({ compact }) => compact).join(',')}${close}`,
  };
}

export function spelledObject(key: fc.Arbitrary<string>, value: fc.Arbitrary<Spelled>): fc.Arbitrary<Spelled> {
  const members = fc.uniqueArray(fc.tuple(spelledString(key), value), { maxLength: 4, selector: ([k]) => k.compact });
  return fc.tuple(members, space).map(([pairs, gap]) => {
    const parts = pairs.map(([k, v]) => ({
      written: `${k.written}${gap}:${gap}${v.written}`,
      compact: `${k.compact}:${v.compact}`,
    }));
    return enclose('{', parts, '}', gap);
  });
}

function valueWithin(levels: number): fc.Arbitrary<Spelled> {
  if (levels === 0) return scalar;
  const inner = valueWithin(levels - 1);
  const array = fc.tuple(fc.array(inner, { maxLength: 3 }), space).map(([items, gap]) => enclose('[', items, ']', gap));
  return fc.oneof(scalar, array, spelledObject(mostly(name, text), inner));
}

export const value = valueWithin(3);

/** Few IDs, so that the inputs of a data node often share them. */
export const recordId = mostly(fc.constantFrom('a', '10', '__proto__'), name, 20);
const verdict = fc.constantFrom('{"choice":"a"}', '{"choice":"b"}', '{"choice":["a"]}').map(verbatim);
export const recordMap = spelledObject(recordId, fc.oneof(spelledString(text), verdict, valueWithin(1)));

const nearDepthLimit = fc
  .tuple(valueWithin(1), fc.integer({ min: 29, max: 34 }))
  .map(([{ written }, levels]) => `${'['.repeat(levels)}${written}${']'.repeat(levels)}`);
const repeatedKey = fc
  .tuple(name, value)
  .map(([key, { written }]) => `{${JSON.stringify(key)}:${written},"${escaped(key, false)}":0}`);
const strictlyRefused = fc.constantFrom('"\\ud800"', '["\\udc00\\ud800"]', '{"\\ud83dx":1}', '1e309', '[-1.8e308]');

const SYNTAX = [...'"\\,:[]{}0-+.e \n\0\f\ufeff\u00a0', '\\u', '\\ud800', '\\udc00', 'e999', 'NaN', '0x1', '//', ''];
/** A stray continuation, a cut-off sequence, overlong forms, a surrogate, and what lies past U+10FFFF. */
const BAD_UTF8 = ['80', 'c3', 'e282', 'c080', 'e09fbf', 'f08fbfbf', 'eda080', 'f4908080', 'f888808080', 'ff'];
const splice = fc.record({
  at: fc.noBias(fc.nat(9999)),
  remove: fc.nat(2),
  insert: mostly(
    fc.constantFrom(...SYNTAX.map((piece) => Buffer.from(piece))),
    fc.constantFrom(...BAD_UTF8.map((hex) => Buffer.from(hex, 'hex'))),
    3,
  ),
});

/** JSON, or something a splice or two away from it. */
export const nearlyJson: fc.Arbitrary<Buffer> = fc
  .tuple(
    mostly(
      value.map(({ written }) => written),
      fc.oneof(nearDepthLimit, repeatedKey, strictlyRefused),
      4,
    ),
    fc.array(splice, { maxLength: 2 }),
  )
  .map(([written, splices]) =>
    splices.reduce((bytes, { at, remove, insert }) => {
      const start = at % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, start), insert, bytes.subarray(start + remove)]);
    }, Buffer.from(written)),
  );
