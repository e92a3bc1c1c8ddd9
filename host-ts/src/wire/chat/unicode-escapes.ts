/** A model reads through `\u00e9`, wherever it stands: in JSON, in JSON Lines, in a log or in code. */
import { spend } from '../../base/json/work.ts';

const ESCAPE = /\\{1,8}u[\da-fA-F]{4}/g;
const STEPS_PER_ESCAPE = 60;

export interface Unescaped {
  text: string;
  /** Where a place in `text` lies in the text as it was written. */
  placeOf(index: number): number;
}

const samePlace = (index: number) => index;

export function unescaped(written: string): Unescaped {
  if (!written.includes('\\u')) return { text: written, placeOf: samePlace };
  const pieces: string[] = [];
  /** Where each decoded character stands, and where its escape ends. */
  const places: number[] = [];
  const ends: number[] = [];
  let [length, end] = [0, 0];
  for (const { index, 0: spelling } of written.matchAll(ESCAPE)) {
    spend(STEPS_PER_ESCAPE);
    if (index > end) pieces.push(written.slice(end, index));
    pieces.push(String.fromCharCode(Number.parseInt(spelling.slice(-4), 16)));
    length += index - end;
    end = index + spelling.length;
    places.push(length++);
    ends.push(end);
  }
  const placeOf = (index: number) => {
    let [low, high] = [0, places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((places[middle] as number) < index) low = middle + 1;
      else high = middle;
    }
    return low === 0 ? index : (ends[low - 1] as number) + index - (places[low - 1] as number) - 1;
  };
  return { text: pieces.join('') + written.slice(end), placeOf };
}

/** Only those lines, since the others have been read as they are. */
export function unescapedLines(written: string): string {
  const lines: string[] = [];
  for (let at = written.indexOf('\\u'); at >= 0; ) {
    spend(STEPS_PER_ESCAPE);
    const end = written.indexOf('\n', at) + 1 || written.length;
    lines.push(written.slice(written.lastIndexOf('\n', at) + 1, end));
    at = written.indexOf('\\u', end);
  }
  return unescaped(lines.join('')).text;
}
