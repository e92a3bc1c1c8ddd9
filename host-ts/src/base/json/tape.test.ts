import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { viewOf } from './bytes.ts';
import { toPointer } from './error.ts';
import { Json } from './json.ts';
import { nestingOf } from './nesting.ts';
import { toTypedValue } from './typed.ts';
import { WORDS, wordAt } from './words.ts';
import { BYTES_PER_ENTRY, work } from './work.ts';
import { write } from './write.ts';

const seeded = { seed: 23, numRuns: 300 };

// Keys that are known words, begin like them or need escapes, beside arbitrary ones.
const key = fc.oneof(
  fc.constantFrom('role', 'rolé', 'rule', 'roles', 'tool_use_id', 'tool_usE_id', '', '"', '\\', 'a"b', '/'),
  fc.string({ unit: 'grapheme', maxLength: 6 }),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 5 },
    fc.oneof(key, fc.string({ unit: 'binary', maxLength: 40 }), fc.integer(), fc.constantFrom(true, false, null, 1e21)),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(key, tie('value'), { maxKeys: 15, noNullPrototype: true }),
  ),
}));

/** The value's text, with white space and escapes wherever `choices` say. */
function spell(given, choices) {
  let at = 0;
  const choose = (...options) => options[choices[at++ % choices.length] % options.length];
  const space = () => choose('', '', ' ', '\r\n\t ');
  const escaped = (text) => text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const piece = (text) => choose(...Array(6).fill(JSON.stringify(text).slice(1, -1)), escaped(text));
  const text = (inner) => {
    if (typeof inner === 'string') return `"${[...inner].map(piece).join('')}"`;
    if (Array.isArray(inner)) return `[${inner.map(spaced)}${space()}]`;
    if (typeof inner !== 'object' || inner === null) return JSON.stringify(inner);
    return `{${Object.entries(inner).map(([name, member]) => `${spaced(name)}:${spaced(member)}`)}${space()}}`;
  };
  const spaced = (inner) => space() + text(inner) + space();
  return spaced(given);
}

const choices = fc.array(fc.nat(27), { minLength: 1, maxLength: 30 });
const texts = fc.tuple(value, choices).map(([given, chosen]) => spell(given, chosen));

function expectToRead(json, expected) {
  expect(JSON.parse(write(json).toString())).toEqual(expected);
  if (typeof expected === 'string') {
    expect([json.string(), json.stringBytes()]).toEqual([expected, Buffer.byteLength(expected)]);
    expect([json.is(expected), json.is(`${expected}"`), json.is(`${expected}a`)]).toEqual([true, false, false]);
  } else if (Array.isArray(expected)) {
    expect(json.items()).toHaveLength(expected.length);
    for (const [at, item] of json.items().entries()) expectToRead(item, expected[at]);
  } else if (typeof expected === 'object' && expected !== null) {
    const names = Object.keys(expected);
    expect([...json.members().keys()]).toEqual(names);
    expect([json.hasOnlyKeys(names), json.hasOnlyKeys(names.slice(1))]).toEqual([true, names.length === 0]);
    for (const name of names) expectToRead(json.get(name), expected[name]);
    for (const name of ['role', 'rol', 'tool_use_id', '']) expect(!!json.get(name)).toBe(names.includes(name));
  }
}

function stepsOf(most, read) {
  work.stepsLeft = most;
  try {
    read();
    return most - work.stepsLeft;
  } finally {
    work.stepsLeft = Number.POSITIVE_INFINITY;
  }
}

describe('a tape', () => {
  test('leads to what JSON.parse finds, whether it was made by the scan or on the first look', () => {
    const check = (text) => {
      expectToRead(Json.parse(text), JSON.parse(text));
      expectToRead(new Json(Buffer.from(text.trim())), JSON.parse(text));
    };
    fc.assert(fc.property(texts, check), seeded);
  });

  test('is made of just those texts that JSON.parse takes', () => {
    const succeeds = (read) => {
      try {
        read();
        return true;
      } catch (error) {
        return error instanceof SyntaxError || error.syntax ? false : error;
      }
    };
    const check = (text, place, cut, put) => {
      const at = place % text.length;
      const damaged = (text.slice(0, at) + put + text.slice(at + cut)).toWellFormed();
      expect(succeeds(() => Json.parse(damaged))).toBe(succeeds(() => JSON.parse(damaged)));
    };
    const put = fc.constantFrom('', ...'{}[]",:\\0-.e \n');
    fc.assert(fc.property(texts, fc.nat(), fc.nat(2), put, check), { ...seeded, numRuns: 2000 });
  });

  test('tells how deep containers lie, also in what is yet to be written', () => {
    const expected = (given) =>
      typeof given === 'object' && given !== null ? 1 + Math.max(0, ...Object.values(given).map(expected)) : 0;
    const check = (text) => {
      const json = Json.parse(text);
      const depth = expected(JSON.parse(text));
      expect([nestingOf(json), nestingOf(['a', new Map([['b', json]])])]).toEqual([depth, depth + 2]);
    };
    fc.assert(fc.property(texts, check), seeded);
  });

  test('gives each of many short strings that are nearly alike, in a long text', () => {
    const name = fc.string({ unit: fc.constantFrom('a', 'b', '"', '\\', 'é'), maxLength: 7 });
    const check = (names) => {
      const given = [...names, ...names.toReversed()].map((text) => ({ id: `${text}call`, name: text }));
      const items = Json.parse(JSON.stringify(given)).items();
      for (const order of [items, items.toReversed()]) {
        const read = order.map((item) => ({ id: item.getString('id'), name: item.getString('name') }));
        expect(read).toEqual(given);
      }
    };
    fc.assert(fc.property(fc.array(name, { minLength: 200, maxLength: 300 }), check), { ...seeded, numRuns: 30 });
  });

  test('knows each common word, and nothing that only resembles one', () => {
    const found = (text) => WORDS[wordAt(viewOf(Buffer.from(`"${text}"`)), 0, text.length + 2)];
    expect(WORDS.map(found)).toEqual(WORDS);
    const others = WORDS.flatMap((word) => [
      `${word}s!`,
      ...[...word].map((_, at) => [...word].with(at, '#').join('')),
    ]);
    expect(others.filter(found)).toEqual([]);
  });

  test('stays whole while later texts of any size are scanned', () => {
    const sizes = [1, 40, 63, 64, 65, 600, 3, 70_000, 2, 140_000, 5];
    const lists = sizes.map((size) => Array.from({ length: size }, (_, n) => ({ n: size + n })));
    const parsed = lists.map((list) => Json.parse(JSON.stringify(list)));
    const sums = parsed.map((json) => json.items().reduce((sum, item) => sum + item.get('n').number(), 0));
    expect(sums).toEqual(lists.map((list) => list.reduce((sum, { n }) => sum + n, 0)));
  });

  test('lets every level of a nest be read without walking it again', () => {
    let level = Json.parse(`${'{"items":'.repeat(60)}{${' '.repeat(1e6)}}${'}'.repeat(60)}`);
    const steps = stepsOf(1e5, () => {
      while (level.get('items')) level = level.members().get('items');
    });
    expect([level.size, steps > 0]).toEqual([1e6 + 2, true]);
  });

  test('counts a string of escapes as more work than a plain one of its size', () => {
    const [plain, escaped] = ['abcdef', '\\u0001'].map((unit) => Json.parse(`"${unit.repeat(100_000)}"`));
    expect(stepsOf(2e5, () => plain.string())).toBeGreaterThan(0);
    expect(() => stepsOf(2e5, () => escaped.string())).toThrow('too much work');
  });

  test('counts as memory, and as work before it grows', () => {
    const written = (count) => new Json(Buffer.from(`{"a":[${'[],'.repeat(count)}1]}`));
    const before = work.bytesMade;
    written(1000).get('a');
    expect(work.bytesMade - before).toBe(1002 * BYTES_PER_ENTRY);
    const long = new Json(Buffer.from(`[${'[],'.repeat(1_000_000)} and the end is never reached`));
    expect(() => stepsOf(1e6, () => long.items())).toThrow('too much work');
  });
});

describe('the compact form', () => {
  test('is what JSON.stringify writes, and can be read in turn', () => {
    const check = (text) => {
      const compact = toTypedValue(Json.parse(text));
      expect(compact.text()).toBe(JSON.stringify(JSON.parse(text)));
      expectToRead(compact, JSON.parse(text));
    };
    fc.assert(fc.property(texts, check), seeded);
  });

  test('points at a fault wherever it lies', () => {
    const placesIn = (holder, steps) =>
      typeof holder === 'object' && holder !== null
        ? Object.keys(holder).flatMap((name) => [
            { holder, name, steps: [...steps, name] },
            ...placesIn(holder[name], [...steps, name]),
          ])
        : [];
    const check = (given, chosen, pick, [fault, further]) => {
      const document = [structuredClone(given)];
      const places = placesIn(document, []);
      const { holder, name, steps } = places[pick % places.length];
      holder[name] = 0.123456789;
      const json = Json.parse(spell(document, chosen).replace('0.123456789', fault));
      expect(() => toTypedValue(json)).toThrow(expect.objectContaining({ pointer: toPointer(steps) + further }));
    };
    const faults = fc.constantFrom(['1e999', ''], ['"\\udc00"', ''], ['{"\\udc00":1}', ''], ['{"a":1,"a":[]}', '/a']);
    fc.assert(fc.property(value, choices, fc.nat(), faults, check), seeded);
  });
});
