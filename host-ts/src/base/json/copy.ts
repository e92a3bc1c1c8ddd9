/** Quick ways of moving JSON text into a buffer. */
import { BACKSLASH, plainBytesIn } from './bytes.ts';

export const WORD = 8;
// Copying by hand beats a native call up to about here.
export const SHORT_COPY_BYTES = 96;
/** And a word at a time, up to about here. */
export const WORD_COPY_BYTES = 384;

/** The letter that follows the backslash, for each byte of valid JSON text that a string must escape. */
const ESCAPES = new Uint8Array(256);
for (const character of '"\\\n\r\t') ESCAPES[character.charCodeAt(0)] = JSON.stringify(character).charCodeAt(2);

/** A short piece of JSON text that is written again and again, and so is encoded once. */
export class Fragment {
  readonly size: number;
  readonly words: number[] = [];

  constructor(text: string) {
    this.size = Buffer.byteLength(text);
    const bytes = Buffer.from(text + ' '.repeat(WORD));
    for (let at = 0; at < this.size; at += WORD) this.words.push(bytes.readDoubleLE(at));
  }
}

/** Returns where the copy ends. */
export function copyBytes(out: Buffer, from: number, bytes: Buffer, start: number, end: number): number {
  if (end - start > SHORT_COPY_BYTES) return from + bytes.copy(out, from, start, end);
  let at = from;
  for (let i = start; i < end; i++) out[at++] = bytes[i] as number;
  return at;
}

/** A double holds any eight bytes of UTF-8 unchanged, since those of a NaN are never valid. */
export function copyWords(out: DataView, from: number, view: DataView, start: number, end: number): void {
  const shift = from - start;
  const last = end - WORD;
  for (let at = start; at < last; at += WORD) out.setFloat64(at + shift, view.getFloat64(at, true), true);
  out.setFloat64(last + shift, view.getFloat64(last, true), true);
}

/** Copies four bytes at a time, and then goes back to the first of them that must be escaped. */
export function quoteBytes(out: DataView, from: number, view: DataView, start: number, end: number): number {
  let at = from;
  for (let i = start; i < end; ) {
    let word: number;
    if (i + 4 <= end) {
      word = view.getInt32(i, true);
      out.setInt32(at, word, true);
      const plain = plainBytesIn(word);
      at += plain;
      i += plain;
      if (plain === 4) continue;
      word >>= 8 * plain;
    } else word = view.getUint8(i);
    const letter = ESCAPES[word & 0xff] as number;
    if (letter === 0) out.setUint8(at++, word);
    else {
      out.setUint16(at, BACKSLASH | (letter << 8), true);
      at += 2;
    }
    i++;
  }
  return at;
}
