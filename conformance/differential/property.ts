import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import type { Drivers } from './drivers.ts';

/** Which of the paths that a property watches one case reached. */
export type Reached = Record<string, boolean | undefined>;

interface Definition<Input> {
  name: string;
  /** Its part of a run's cases, relative to the other properties. */
  weight: number;
  input: fc.Arbitrary<Input>;
  check(input: Input, drivers: Drivers): Promise<Reached>;
  /** The least share of cases that must reach each path, lest the generator go shallow unnoticed. */
  floors: Record<string, number>;
}

export interface Outcome {
  cases: number;
  shares: Record<string, number>;
  /** What the smallest failing input threw. */
  failure?: Error;
}

export interface Property extends Pick<Definition<unknown>, 'name' | 'weight' | 'floors'> {
  run(drivers: Drivers, cases: number, seed: number): Promise<Outcome>;
}

export function property<Input>({ input, check, ...described }: Definition<Input>): Property {
  async function run(drivers: Drivers, numRuns: number, seed: number): Promise<Outcome> {
    const hits = new Map(Object.keys(described.floors).map((path) => [path, 0]));
    const holds = fc.asyncProperty(input, async (generated) => {
      // The core sends admissions to its worker once they have held one turn of the event loop for long.
      await setImmediate();
      const reached = await check(generated, drivers);
      for (const [path, count] of hits) if (reached[path]) hits.set(path, count + 1);
    });
    const details = await fc.check(holds, { numRuns, seed });
    const shares = Object.fromEntries([...hits].map(([path, count]) => [path, count / details.numRuns]));
    return { cases: details.numRuns, shares, failure: details.failed ? (details.errorInstance as Error) : undefined };
  }
  return { ...described, run };
}

export function summary(name: string, { cases, shares, failure }: Outcome): string {
  if (failure) return `${name}: failed at case ${cases}\n  ${failure.message}`;
  const reached = Object.entries(shares).map(([path, share]) => `${path} ${Math.round(share * 100)}%`);
  return `${name}: ${cases} cases; ${reached.join(', ')}`;
}
