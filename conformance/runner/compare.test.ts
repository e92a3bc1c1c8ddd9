import { expect, test } from 'vitest';
import { mismatch } from './compare.ts';

test('only the reply and its error may hold more than is expected', () => {
  const refusal = { ok: false, error: { code: 'invalid_flow' } };
  expect(mismatch(refusal, { ok: false, error: { code: 'invalid_flow', path: '' }, more: 1 })).toBeUndefined();
  expect(mismatch({ nodes: {} }, { ok: true, nodes: { a: 'ok' } })).toBe('/nodes/a: expected nothing, got "ok"');
  expect(mismatch({ ordered: [0] }, { ok: true, ordered: [0, 1] })).toBe('/ordered/1: expected nothing, got 1');
});

test.each([
  [null, undefined],
  [[], {}],
  [1, '1'],
  [0.3, 0.1 + 0.2],
])('%j is not %j', (wanted, got) => {
  expect(mismatch({ value: wanted }, { ok: true, value: got })).toMatch(/^\/value: expected/);
});

test('neither a bug nor a refusal without a code satisfies a refusal', () => {
  expect(mismatch({ ok: false }, { ok: false, error: { code: 'internal' } })).toContain('a bug');
  expect(mismatch({ ok: false }, { ok: false })).toContain('without a code');
});

test('a difference in text is placed by byte', () => {
  expect(mismatch({ output: 'é\na' }, { ok: true, output: 'é\nb' })?.split('\n')).toEqual([
    '/output differs at byte 3 (expected 0x61, got 0x62)',
    '  expected "é\\na"',
    '  got      "é\\nb"',
    '               ^',
  ]);
});
