import { isSameSpan } from './bytes.ts';
import { END, START } from './entry.ts';
import { readString } from './skip.ts';
import type { Tape } from './tape.ts';
import { NO_WORD, WORDS, wordAt } from './words.ts';
import { BYTES_PER_DECODING_STEP, spend } from './work.ts';

/** Enough for an id or a name. */
const SHORT_BYTES = 72;
/** A literal's place is found from its last four characters. */
const LEAST_BYTES = 6;
const PLACE_BITS = 6;
const RECENT_STRINGS = 2 ** PLACE_BITS;

/**
 * The string in this slot. A result repeats its call's id, and calls repeat a few names, so a short string that was
 * decoded lately is given again. That saves decoding it, keeping it twice and comparing the two.
 */
export function decodeString(bytes: Buffer, tape: Tape, slot: number): string {
  const { cells, view } = tape;
  const start = cells[slot + START] as number;
  const end = cells[slot + END] as number;
  const word = wordAt(view, start, end);
  if (word !== NO_WORD) return WORDS[word] as string;
  const size = end - start;
  spend(size / BYTES_PER_DECODING_STEP);
  if (size > SHORT_BYTES || size < LEAST_BYTES || !tape.isLong) return readString(bytes, start, end);
  tape.recent ??= { starts: Array(RECENT_STRINGS).fill(0), texts: Array(RECENT_STRINGS).fill('') };
  const { starts, texts } = tape.recent;
  const place = Math.imul(view.getInt32(end - 5, true) + size, 0x9e3779b1) >>> (32 - PLACE_BITS);
  const known = starts[place] as number;
  // The closing quotes are compared too, so equal bytes are equal literals.
  if (known > 0 && known <= start && isSameSpan(view, known, view, start, size)) return texts[place] as string;
  const text = readString(bytes, start, end);
  starts[place] = start;
  texts[place] = text;
  return text;
}
