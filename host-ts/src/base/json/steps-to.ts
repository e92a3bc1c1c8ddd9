import { COMMA, OPEN_OBJECT } from './bytes.ts';
import { END, ENTRY, START } from './entry.ts';
import type { Json } from './json.ts';
import { keyOf } from './keys.ts';
import { after } from './tape.ts';

/** The keys and indexes that lead to the value which starts at `target`. */
export function stepsTo(json: Json, target: number): string[] {
  const { bytes } = json;
  const { cells } = json.indexed();
  const steps: string[] = [];
  for (let outer = json.slot; outer >= 0 && cells[outer + START] !== target; ) {
    const stop = after(cells, outer);
    let slot = outer + ENTRY;
    let index = 0;
    const hasEntry = (at: number) => slot < stop && cells[slot + START] === at;
    for (let at = cells[outer + START] as number; at < target; at++) {
      if (hasEntry(at)) {
        if ((cells[slot + END] as number) > target) break;
        at = (cells[slot + END] as number) - 1;
        slot = after(cells, slot);
      } else if (bytes[at] === COMMA) index++;
    }
    steps.push(bytes[cells[outer + START] as number] === OPEN_OBJECT ? keyOf(bytes, cells, slot) : String(index));
    outer = slot < stop && (cells[slot + START] as number) <= target ? slot : -1;
  }
  return steps;
}
