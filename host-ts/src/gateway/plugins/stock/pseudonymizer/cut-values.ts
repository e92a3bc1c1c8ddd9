/** A client that cuts a long text into parts may cut through a value, and a model reads the parts as one text. */
import type { PlainObject } from '../../define.ts';
import type { Span } from './config.ts';

type Detect = (text: string) => Promise<Span[]>;

/** A value that the joined parts hold. It may be known as one only by a word in the part before its own. */
export interface Joined {
  value: string;
  type: Span['type'];
}

/** Moves each cut value into the part where it starts, and leaves out the parts that this empties. Gives each part's values. */
export async function rejoinCutValues(message: PlainObject, parts: PlainObject[], detect: Detect) {
  const whole = parts.map(({ text }) => text).join('');
  const ends: number[] = [];
  for (const { text } of parts) ends.push((ends.at(-1) ?? 0) + (text as string).length);
  const values = new Map<PlainObject, Joined[]>(parts.map((part) => [part, []]));
  let first = 0;
  for (const { start, end, type } of (await detect(whole)).sort((a, b) => a.start - b.start)) {
    while ((ends[first] as number) <= start) first++;
    let last = first;
    while ((ends[last] as number) < end) last++;
    const isGuess = last > first && type !== 'TERM';
    if (isGuess && !(await isOneValue(whole, [start, ...ends.slice(first, last), end], detect))) continue;
    ends.fill(end, first, last);
    values.get(parts[first] as PlainObject)?.push({ value: whole.slice(start, end), type });
  }
  const emptied = new Set<unknown>();
  for (const [at, part] of parts.entries()) {
    const text = whole.slice(ends[at - 1] ?? 0, ends[at]);
    if (text === part.text) continue;
    part.text = text;
    if (!text) emptied.add(part);
  }
  if (emptied.size > 0) message.content = (message.content as PlainObject[]).filter((part) => !emptied.has(part));
  return values;
}

/** Not if a piece is a value by itself, as when the part "Contact" comes before an address. */
async function isOneValue(text: string, cuts: readonly number[], detect: Detect): Promise<boolean> {
  for (let at = 1; at < cuts.length; at++) {
    const piece = text.slice(cuts[at - 1], cuts[at]);
    if ((await detect(piece)).some(({ start, end }) => end - start === piece.length)) return false;
  }
  return true;
}
