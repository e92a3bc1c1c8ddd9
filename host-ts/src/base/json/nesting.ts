import { ENTRY, EXTENT } from './entry.ts';
import { Json } from './json.ts';
import { after } from './tape.ts';
import { spend } from './work.ts';

/** How many containers lie within each other in what `write` would make of spans, strings, arrays and Maps. */
export function nestingOf(value: unknown): number {
  if (value instanceof Json) return value.type === 'object' || value.type === 'array' ? nestingOfSpan(value) : 0;
  if (!Array.isArray(value) && !(value instanceof Map)) return 0;
  let inner = 0;
  for (const item of value.values()) inner = Math.max(inner, nestingOf(item));
  return inner + 1;
}

function nestingOfSpan(json: Json): number {
  const { cells } = json.indexed();
  const stop = after(cells, json.slot);
  spend(stop - json.slot);
  /** The slots that follow the open containers. */
  const ends: number[] = [];
  let depth = 0;
  let deepest = 0;
  for (let slot = json.slot; slot < stop; slot += ENTRY) {
    const extent = cells[slot + EXTENT] as number;
    if (extent <= 0) continue;
    while (depth > 0 && (ends[depth - 1] as number) <= slot) depth--;
    ends[depth++] = slot + extent;
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}
