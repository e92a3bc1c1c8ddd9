/** Cuts what a guard must read into texts that its classifier can take. */
import { withoutPadding } from '../../wire/chat/padding.ts';
import { type Passage, textsOf } from './passages.ts';

const OVERLAP_SHARE = 0.1;
const MAX_SOURCE_LENGTH = 32;
const MAX_WORD_LENGTH = 80;

export interface WindowSize {
  chars: number;
  /** As a decision counts them. */
  bytes: number;
}

/** At least what a unit takes in a decision, where all that is not ASCII is escaped. */
const bytesOf = (unit: number) =>
  unit > 0x7e || (unit < 0x20 && unit !== 0x0a) ? 6 : unit === 0x22 || unit === 0x5c || unit === 0x0a ? 2 : 1;

export function endThatFits(text: string, bytes: number): string {
  if (text.length * 6 <= bytes) return text;
  let start = text.length;
  for (let size = 0; start > 0; start--) {
    size += bytesOf(text.charCodeAt(start - 1));
    if (size > bytes) break;
  }
  return text.slice(start).toWellFormed();
}

/** A cut moves back to a space if one is near. */
function wordBorder(text: string, at: number, earliest: number): number {
  for (let border = at; border > Math.max(earliest, at - MAX_WORD_LENGTH); border--)
    if (text.charCodeAt(border - 1) <= 0x20) return border;
  return at;
}

/** Where a window that begins at `start` must end. */
function endOfWindow(text: string, start: number, { chars, bytes }: WindowSize): number {
  const limit = Math.min(text.length, start + chars);
  if ((limit - start) * 6 <= bytes) return limit;
  let end = start;
  for (let size = 0; end < limit; end++) {
    size += bytesOf(text.charCodeAt(end));
    if (size > bytes) break;
  }
  return end;
}

/**
 * Each window repeats the end of the one before. It ends with a passage if one ends in its second half, so that a
 * conversation which has grown, or changed in one place, gives mostly the windows that it gave before.
 */
export function* windowsOf(passages: readonly Passage[], size: WindowSize): Generator<string> {
  const ends: number[] = [];
  let text = '';
  for (const passage of passages) {
    const words = withoutPadding(textsOf(passage).join('\n'));
    if (!words) continue;
    text += `${text && '\n'}${passage.source.slice(0, MAX_SOURCE_LENGTH)}: ${words}`;
    ends.push(text.length);
  }
  for (let start = 0, next = 0; start < text.length; ) {
    let end = Math.max(start + 1, endOfWindow(text, start, size));
    while ((ends[next] ?? Infinity) <= end) next++;
    const border = ends[next - 1] ?? 0;
    const middle = (start + end) / 2;
    end = border > middle ? border : wordBorder(text, end, middle);
    yield text.slice(start, end).toWellFormed();
    start =
      end === text.length ? end : wordBorder(text, end - Math.floor((end - start) * OVERLAP_SHARE), (start + end) / 2);
  }
}
