import { expect, test } from 'vitest';
import { afterReads } from './after-reads.ts';

test('those that wait take each later step together, before the next pass of the event loop', async () => {
  const steps = [];
  const request = async (name) => {
    await afterReads();
    steps.push(`${name} reads`);
    await undefined;
    steps.push(`${name} sends`);
  };
  void request('a');
  await undefined;
  void request('b');
  await new Promise(setImmediate);
  expect(steps).toEqual(['a reads', 'b reads', 'a sends', 'b sends']);
});
