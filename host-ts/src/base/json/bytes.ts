export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

export const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Compares four bytes at a time, and finds no shorter spans alike. */
export function isSameSpan(a: DataView, aStart: number, b: DataView, bStart: number, size: number): boolean {
  const last = size - 4;
  for (let at = 0; at < last; at += 4)
    if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  return last >= 0 && a.getInt32(aStart + last, true) === b.getInt32(bStart + last, true);
}

export function isDigit(byte: number | undefined): boolean {
  return byte !== undefined && byte >= 0x30 && byte <= 0x39;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length) {
    const byte = bytes[at] as number;
    if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) break;
    at++;
  }
  return at;
}

/** How many of these four bytes come before the first quote, backslash or control character. */
export function plainBytesIn(word: number): number {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  // Subtracting sets the high bit of each byte that was smaller, and the lowest such byte is never a false alarm.
  const found =
    ((word - 0x20202020) | 0 | ((quotes - 0x01010101) | 0) | ((backslashes - 0x01010101) | 0)) & ~word & 0x80808080;
  return found === 0 ? 4 : (31 - Math.clz32(found & -found)) >> 3;
}

/** Steps four bytes at a time to the first quote, backslash or control character, or to near the end. */
export function skipPlainWords(words: DataView, from: number, length: number): number {
  let at = from;
  for (; at + 4 < length; at += 4) {
    const plain = plainBytesIn(words.getInt32(at, true));
    if (plain < 4) return at + plain;
  }
  return at;
}
