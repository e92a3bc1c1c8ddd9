import fc from 'fast-check';

export type Members = Record<string, unknown>;

/** An object with all of `required` and any of `optional`. */
export function object(
  required: Record<string, fc.Arbitrary<unknown>>,
  optional: Record<string, fc.Arbitrary<unknown>> = {},
): fc.Arbitrary<Members> {
  return fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
}

export function mostly<Usual, Rare>(usual: fc.Arbitrary<Usual>, rare: fc.Arbitrary<Rare>, odds = 6) {
  return fc.oneof({ arbitrary: usual, weight: odds }, { arbitrary: rare, weight: 1 });
}

export function mapOf<Value>(key: fc.Arbitrary<string>, value: fc.Arbitrary<Value>, minLength: number, maxLength = 3) {
  const entries = fc.uniqueArray(fc.tuple(key, value), { minLength, maxLength, selector: ([name]) => name });
  return entries.map((pairs) => Object.fromEntries(pairs));
}

/** What gets escaped, what separates the parts of an encoding, and what sorts differently as UTF-8 and as UTF-16. */
const character = mostly(
  fc.constantFrom(...'abZ01 "\\/\n\r\t\b\f\0\x01\x1f\x7f|:,()$%~é\u00a0\u2028\ufeff\uffee😀'),
  fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
);
export const text = mostly(
  fc.string({ unit: character, maxLength: 6 }),
  fc.string({ unit: character, minLength: 40, maxLength: 70 }),
  15,
);

/** Names that JavaScript objects or Lua tables treat specially, among others. */
export const name = mostly(
  fc.constantFrom('a', 'b', '10', '2', '__proto__', 'constructor', 'length', 'json_kind', 'é', '\uffee', '😀'),
  fc.string({ unit: character, minLength: 1, maxLength: 5 }),
);

export const number = fc.oneof(
  { arbitrary: fc.integer({ min: -1, max: 3 }), weight: 3 },
  fc.integer({ min: -500, max: 500 }).map((hundredths) => hundredths / 100),
  fc.constantFrom(2 ** 31, 2 ** 53, 2 ** 53 + 2, -(2 ** 63), 1e21, 1e-5, 5e-324, Number.MAX_VALUE, -Number.MAX_VALUE),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
);
