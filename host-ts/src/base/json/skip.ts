/** Reads strings and scalars in text that the scanner has passed, so nothing is checked again. */
import { BACKSLASH, CLOSE_ARRAY, CLOSE_OBJECT, COMMA, QUOTE, skipPlainWords } from './bytes.ts';
import { spend } from './work.ts';

const LETTER_U = 0x75;
// Past this many bytes a native search repays the cost of calling it.
const SHORT_RUN = 48;
// Up to here, a key is put together faster than a native call returns, and V8 keeps the result flat.
const SHORT_STRING = 12;

export function skipString(bytes: Buffer, start: number): number {
  for (let at = start + 1; ; ) {
    for (const limit = at + SHORT_RUN; at < limit; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) at++;
    }
    const quote = bytes.indexOf(QUOTE, at);
    let backslashes = 0;
    while (bytes[quote - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
    at = quote + 1;
  }
}

/** Steps over a number or a literal. */
export function skipScalar(bytes: Buffer, start: number): number {
  let at = start + 1;
  for (; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte <= 0x20 || byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) break;
  }
  return at;
}

/** Undefined unless the text is short, and plain ASCII with no escape. */
export function readAscii(bytes: Buffer, start: number, end: number): string | undefined {
  if (end - start > SHORT_STRING) return undefined;
  let text = '';
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte > 0x7f || byte === BACKSLASH) return undefined;
    text += String.fromCharCode(byte);
  }
  return text;
}

/** Decodes the string literal in `bytes[start, end)`. */
export function readString(bytes: Buffer, start: number, end: number): string {
  const short = readAscii(bytes, start + 1, end - 1);
  if (short !== undefined) return short;
  const inner = bytes.toString('utf8', start + 1, end - 1);
  if (!inner.includes('\\')) return inner;
  const text = JSON.parse(`"${inner}"`) as string;
  // Callers count the bytes, but escapes take many times as long.
  spend(inner.length - text.length);
  return text;
}

/** The length in UTF-8 of all that the strings and keys in `bytes[start, end)` decode to. */
export function stringBytes(bytes: Buffer, start: number, end: number): number {
  const words = end - start > SHORT_RUN ? new DataView(bytes.buffer, bytes.byteOffset, end) : undefined;
  let size = 0;
  let isInside = false;
  for (let at = start; at < end; at++) {
    if (words) at = skipPlainWords(words, at, end);
    if (bytes[at] === QUOTE) {
      size += isInside ? at : -(at + 1);
      isInside = !isInside;
    } else if (bytes[at] === BACKSLASH) size -= excessOf(bytes, at++);
  }
  return size;
}

/** How much longer an escape is than what it stands for. */
export function excessOf(bytes: Buffer, backslash: number): number {
  return bytes[backslash + 1] === LETTER_U ? 6 - unitBytes(bytes, backslash + 2) : 1;
}

/** The second half of a pair counts as three bytes, as a lone surrogate does, so the first counts as one. */
function unitBytes(bytes: Buffer, digits: number): number {
  const first = bytes[digits] as number;
  // Only a unit that starts with 0 is shorter, and only one that starts with D is a surrogate.
  if (first !== 0x30 && (first | 0x20) !== 0x64) return 3;
  const unit = hexUnit(bytes, digits);
  if (unit < 0x800) return unit < 0x80 ? 1 : 2;
  const isFollowed = bytes[digits + 4] === BACKSLASH && bytes[digits + 5] === LETTER_U;
  return unit >> 10 === 0x36 && isFollowed && hexUnit(bytes, digits + 6) >> 10 === 0x37 ? 1 : 3;
}

function hexUnit(bytes: Buffer, start: number): number {
  let unit = 0;
  for (let at = start; at < start + 4; at++) {
    const byte = bytes[at] as number;
    unit = unit * 16 + (byte & 0xf) + (byte > 0x39 ? 9 : 0);
  }
  return unit;
}
