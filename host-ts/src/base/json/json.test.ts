import fc from 'fast-check';
import JSONbig from 'json-bigint';
import { describe, expect, test } from 'vitest';
import { Fragment } from './copy.ts';
import { Json } from './json.ts';
import { parseTypedValue, toTypedValue } from './typed.ts';
import { asLines, ListWriter, Quoted, toJson, write, writeParts } from './write.ts';

const nested = (levels, inner) => '['.repeat(levels) + inner + ']'.repeat(levels);

describe('the scanner', () => {
  test.each([
    ['{"a":1,}', 'expected a key in double quotes but found "}" at line 1, column 8'],
    ['{\r\n  "é": 01\r\n}', 'expected "," or "}" but found "1" at line 2, column 9'],
    ['[1.]', 'expected a digit but found "]" at line 1, column 4'],
    ['"a\nb"', 'must be escaped at line 1, column 3'],
    ['"C:\\dir"', 'a backslash starts no known escape at line 1, column 4'],
    ['{“a”:1}', 'found "“" at line 1, column 2'],
    ['', 'expected a value but found the end of the text'],
    [Buffer.from([0x22, 0xc3, 0x22]), 'not valid UTF-8'],
    ['['.repeat(1_000_000), 'nesting is deeper than 512 levels'],
  ])('names the place of fault %#', (text, message) => {
    expect(() => Json.parse(text)).toThrow(message);
  });

  test('measures a string without decoding it', () => {
    const escapes = [
      'a',
      'é',
      '😀',
      '\\\\',
      '\\n',
      'u',
      '\\u007F',
      '\\u0080',
      '\\u07ff',
      '\\u0800',
      '\\uD83D',
      '\\ude00',
    ];
    const literals = escapes.flatMap((a) => escapes.flatMap((b) => escapes.map((c) => `"${a}${b}${c}"`)));
    // Long strings in a long text are measured as they are scanned.
    const texts = [...literals, ...literals.map((text) => text.replace('"', `"${'x'.repeat(200)}`))];
    const measured = Json.parse(`[${texts}]`)
      .items()
      .map((item) => item.stringBytes());
    expect(measured).toEqual(texts.map((text) => Buffer.byteLength(JSON.parse(text))));
  });

  test('measures the keys and strings of a value, at any offset', () => {
    for (let length = 0; length < 70; length++) {
      const text = `${'x'.repeat(length)}"é\\`;
      const json = Json.parse(JSON.stringify(['before', { [text]: [1, text, {}], '': null }, 'after'], null, 1));
      expect(json.items()[1].stringBytes()).toBe(2 * Buffer.byteLength(text));
    }
  });

  test('finds members past long strings that end in escapes', () => {
    for (let length = 40; length < 110; length++) {
      for (const ending of ['\\', '"', '\\"', '"}\\\\']) {
        const json = Json.parse(JSON.stringify({ long: ['x'.repeat(length) + ending], next: length }, null, 1));
        expect([json.get('long').items()[0].string().slice(length), json.get('next').number()]).toEqual([
          ending,
          length,
        ]);
      }
    }
  });

  test('finds what ends a string at every offset, in short texts and in indexed ones', () => {
    for (const padding of [0, 9000]) {
      for (let length = 0; length < 260; length++) {
        const text = `${'é'.repeat(length % 3)}${'x'.repeat(length)}`;
        const json = Json.parse(JSON.stringify([text, `${text}"\\`, ' '.repeat(padding)]));
        expect(
          json
            .items()
            .slice(0, 2)
            .map((item) => item.string()),
        ).toEqual([text, `${text}"\\`]);
        expect(() => Json.parse(`["${text}\x1f    "]`)).toThrow('must be escaped');
      }
    }
  });

  test('finds members past long runs of numbers, whatever ends them', () => {
    for (const count of [5, 30, 2047, 2048, 5000]) {
      for (const tail of [[], ['"]'], [[1, [2]]], [{ a: ']' }], [true]]) {
        const vector = [...Array(count).fill(7), ...tail];
        const json = Json.parse(JSON.stringify({ vector, nested: [[vector]], next: count }));
        expect([json.get('nested').decode(), json.get('next').number()]).toEqual([[[vector]], count]);
      }
    }
  });

  test('reads a repeated or escaped key as providers do', () => {
    expect(Json.parse('{"role":"user","r\\u006fle":"system"}').get('role').string()).toBe('system');
  });
});

describe('typed values', () => {
  test.each(['1.0', '-0', '{"10":1,"2":2}', '{"constructor":1}'])(
    '%s survives, though json-bigint loses it',
    (text) => {
      expect(parseTypedValue(text).text()).toBe(text);
      const viaJsonBigint = Promise.resolve().then(() => JSONbig.stringify(JSONbig.parse(text)));
      return expect(viaJsonBigint.catch(() => 'refused')).resolves.not.toBe(text);
    },
  );

  test.each([
    ['{"x":[{"a":1,"\\u0061":2}]}', '/x/0/a'],
    ['{"a/b":[0,1e999]}', '/a~1b/1'],
    [`{"n":${'9'.repeat(309)}}`, '/n'],
    ['["\\ud83d"]', '/0'],
  ])('refusal %# points at the fault', (text, pointer) => {
    expect(() => parseTypedValue(text)).toThrow(expect.objectContaining({ pointer }));
  });

  test('nothing may lie inside more than 32 containers', () => {
    expect(parseTypedValue(nested(33, ' ')).text()).toBe(nested(33, ''));
    expect(() => parseTypedValue(nested(33, '1'))).toThrow('deeper than 32');
  });

  test('the size that counts is the compact one', () => {
    const limit = 1024 * 1024;
    expect(parseTypedValue(` "${'\\u0061'.repeat(limit - 2)}" `).size).toBe(limit);
    expect(() => parseTypedValue(`"${'a'.repeat(limit - 1)}"`)).toThrow('larger than');
  });
});

describe('the writer', () => {
  test('copies spans and keeps the order of a Map', () => {
    const [a, b, c] = Json.parse('[1.50, 9007199254740993,{ }]').items();
    const value = new Map([
      ['10', [a, b, 'é', c, a]],
      ['2', { gone: undefined, kept: null }],
    ]);
    expect(write(value).toString()).toBe('{"10":[1.50, 9007199254740993,"é",{ },1.50],"2":{"kept":null}}');
  });

  test.each(['🙂', '\ud83d', '\ude42', '"\n\\', 'é'])(
    'writes a long text with %j at any border of its slices',
    (odd) => {
      for (let before = 65_533; before <= 65_537; before++) {
        const text = `${'a'.repeat(before)}${odd}${'b'.repeat(140_000)}${odd}`;
        expect(write(text).equals(Buffer.from(JSON.stringify(text)))).toBe(true);
      }
    },
  );

  test('leaves a large run of items where it lies', () => {
    const source = Json.parse(JSON.stringify(Array(2000).fill('x'.repeat(100))));
    const parts = writeParts({ messages: ['first', ...source.items()] });
    expect(parts[1].buffer).toBe(source.bytes.buffer);
    expect(JSON.parse(Buffer.concat(parts)).messages).toEqual(['first', ...source.decode()]);
  });
});

describe('texts of many pages', () => {
  const seeded = { seed: 23, numRuns: 60 };
  const long = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(3000)).map(([text, times]) => `${text}a`.repeat(times));
  const values = fc.array(fc.oneof(fc.jsonValue(), long), { maxLength: 30 });

  test('are written as JSON.stringify writes them, whole, quoted and as a list', () => {
    const check = (given) => {
      const text = JSON.stringify(given);
      expect(write(given).toString()).toBe(text);
      const spaced = JSON.stringify(given, null, '\t');
      expect(write(new Quoted(Json.parse(spaced))).toString()).toBe(JSON.stringify(spaced));
      const list = new ListWriter();
      // Another text that is written meanwhile must not disturb the list.
      const items = given.map((value) => {
        list.after(new Fragment(''), toJson(value));
        return list.endItem();
      });
      list.finish(items);
      expect(items.map((item) => item.text())).toEqual(given.map((value) => JSON.stringify(value)));
      expect(Buffer.concat(writeParts(items)).toString()).toBe(text);
    };
    fc.assert(fc.property(values, check), seeded);
  });

  test('give the same items and compact form with and without white space', () => {
    const check = (given) => {
      const nested = { a: [given, { b: given }], c: 1 };
      const text = JSON.stringify(nested);
      fc.pre(Buffer.byteLength(text) < 2 ** 20);
      for (const json of [Json.parse(text), Json.parse(JSON.stringify(nested, null, 1))]) {
        expect(json.get('c').number()).toBe(1);
        const [, inner] = json.get('a').items();
        expect(JSON.stringify(inner.get('b').decode())).toBe(JSON.stringify(given));
        expect(toTypedValue(json).text()).toBe(text);
      }
    };
    fc.assert(fc.property(values, check), seeded);
  });

  test.each([0, 3, 11, 12, 13, 40])('a key that is repeated after %i others is found in any spelling', (count) => {
    const others = Array.from({ length: count }, (_, at) => `"k${at}":{"a":1},`).join('');
    for (const [first, second] of [
      ['a', 'a'],
      ['a', '\\u0061'],
      ['\\u0061', 'a'],
    ]) {
      const fault = expect.objectContaining({ pointer: '/0/x/a', message: expect.stringContaining('appears twice') });
      expect(() => parseTypedValue(`[{"x":{"${first}":1,${others}"${second}":2}}]`)).toThrow(fault);
    }
    expect(parseTypedValue(`{${others}"a":2}`).get('a').number()).toBe(2);
  });
});

test('strings are joined as lines in whatever way they are spelt', () => {
  const texts = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.constant('"\\\n'.repeat(1000))), { maxLength: 40 });
  const check = (lines) => {
    const spelt = JSON.stringify(lines, undefined, lines.length % 2).replaceAll('é', '\\u00e9');
    expect(JSON.parse(asLines(Json.parse(spelt).items()).text())).toBe(lines.join('\n'));
  };
  fc.assert(fc.property(texts, check), { seed: 1, examples: [[[]], [['']], [['é', '', 'a']]] });
});
