import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { packageFile } from '../../host-ts/src/base/package-root.ts';
import { loadFaults, seed } from './faults.ts';
import { Workspace } from './workspace.ts';

test("each fault's text occurs exactly once in its file", async () => {
  const groups = parse(readFileSync(packageFile('scripts', 'seeded-faults', 'gateway.yaml'), 'utf8'));
  const faults = [
    ...(await loadFaults()),
    ...groups.flatMap(({ file, faults }) => faults.map((fault) => ({ file, ...fault }))),
  ];
  const stale = faults.filter((fault) => seed(readFileSync(packageFile(fault.file), 'utf8'), fault) === undefined);
  expect(faults.length).toBeGreaterThanOrEqual(60);
  expect(stale).toEqual([]);
});

test('only a wrong reply counts as caught, and no fault outlasts its run', async () => {
  const workspace = new Workspace();
  onTestFinished(() => workspace.remove());
  const cases = [{ name: 'hello', op: 'hello', line: Buffer.from('{"op":"hello"}'), expect: { protocol: 1 } }];
  const verdictOf = async (text, replacement) => {
    const fault = { target: 'host', file: 'host-ts/src/tools/driver/host-driver.ts', text, replacement };
    return (await workspace.tryFault(fault, cases)).verdict;
  };
  expect(await verdictOf('protocol: 1', 'protocol: 2')).toBe('caught');
  expect(await verdictOf('protocol: 1', 'protocol: (')).toBe('broken');
  expect(await verdictOf('protocol: 1', 'protocol: missing')).toBe('broken');
  expect(await verdictOf('protocol: 1', 'protocol: 2 - 1')).toBe('survived');
  expect(await verdictOf('no such text', '')).toBe('stale');
});
