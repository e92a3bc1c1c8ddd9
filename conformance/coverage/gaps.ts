import type { Case } from '../runner/cases.ts';
import { isObject } from '../runner/compare.ts';
import { featuresOf, type Language, rangesOf } from './language.ts';
import { type Sighting, survey } from './survey.ts';

/** What the language has and no case holds, one sentence each. */
export function gaps(language: Language, cases: Case[]): string[] {
  const sightings = cases.flatMap((each) => survey(language, each));
  const found: string[] = [];
  const demand = (name: string, gap: string, test: (sighting: Sighting) => boolean) => {
    if (!sightings.some((sighting) => sighting.name === name && test(sighting))) found.push(`${name}: ${gap}`);
  };

  for (const name of featuresOf(language)) {
    demand(name, 'no case accepts it', ({ isAccepted }) => isAccepted);
    demand(name, 'no refusal points at it', ({ isRefused }) => isRefused);
  }
  for (const [name, { min, max }] of rangesOf(language)) {
    for (const [bound, outward] of [
      [min, -1],
      [max, 1],
    ] as const) {
      if (bound === undefined) continue;
      demand(name, `no case accepts ${bound}`, ({ isAccepted, size }) => isAccepted && size === bound);
      demand(name, `no case refuses just past ${bound}`, ({ isRefused, size = bound }) => {
        const excess = (size - bound) * outward;
        return isRefused && excess > 0 && excess <= 1;
      });
    }
  }

  const codes = new Set(cases.map(({ expect }) => isObject(expect.error) && expect.error.code));
  // `internal` marks a bug, so no case may expect it.
  for (const code of language.error_codes)
    if (code !== 'internal' && !codes.has(code)) found.push(`error code ${code}: no case expects it`);
  return found;
}
