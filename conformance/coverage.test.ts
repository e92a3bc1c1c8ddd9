import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { gaps } from './coverage/gaps.ts';
import { loadCases } from './runner/cases.ts';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));

function ask(impl, ...ops) {
  const input = ops.map((op) => `${JSON.stringify({ op })}\n`).join('');
  const command = [pathTo('../host-ts/bin/flowir.js'), 'driver', '--impl', impl];
  const output = execFileSync(process.execPath, command, { input, encoding: 'utf8' });
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const [hello, language] = ask('wasmoon', 'hello', 'describe');
const cases = await loadCases([pathTo('cases')]);

test('everything in the language has an accepting and a refusing case', () => {
  expect(gaps(language, cases)).toEqual([]);
});

test('the host answers every operation of the core', () => {
  expect(ask('host', 'hello')[0].ops).toEqual(expect.arrayContaining(hello.ops));
});

test.each(hello.ops)('the protocol operation %s has its cases', (op) => {
  const verdicts = cases.filter((each) => each.op === op).map((each) => each.expect.ok);
  expect(verdicts).toContain(true);
  if (op !== 'hello' && op !== 'describe') expect(verdicts).toContain(false);
});

test.each([
  ['operations', { args: [] }, ['operation new: no case accepts it', 'operation new: no refusal points at it']],
  ['kinds', { inputs: {} }, ['kind new: no case accepts it', 'kind new: no refusal points at it']],
  ['options', { shape: {} }, ['option new: no case accepts it', 'option new: no refusal points at it']],
  ['limits', 5, ['new: no case accepts 5', 'new: no case refuses just past 5']],
])('an addition to the %s is noticed', (table, entry, expected) => {
  expect(gaps({ ...language, [table]: { ...language[table], new: entry } }, cases)).toEqual(expected);
});

test('moving any limit is noticed', () => {
  const moved = Object.entries(language.limits).map(([name, max]) => [name, max + 1]);
  expect(gaps({ ...language, limits: Object.fromEntries(moved) }, cases)).toEqual(
    expect.arrayContaining(moved.map(([name, max]) => `${name}: no case accepts ${max}`)),
  );
});

test('a refusal counts only for the term that it points at', () => {
  const request = { op: 'term', term: ['not', ['is', 'unheard_of']] };
  const refusal = { ok: false, error: { code: 'invalid_policy', path: '/1/1' } };
  const found = gaps(language, [{ line: Buffer.from(JSON.stringify(request)), expect: refusal }]);
  expect(found).not.toContain('operation is: no refusal points at it');
  expect(found).toContain('operation not: no refusal points at it');
  expect(found).toContain('operation is: no case accepts it');
  expect(found).toContain('error code node_failed: no case expects it');
});
