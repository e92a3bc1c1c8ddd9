import { isUtf8 } from 'node:buffer';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isDigit,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  skipPlainWords,
  skipSpace,
  viewOf,
} from './bytes.ts';
import { END, ENTRY, ESCAPED, EXTENT, KEY, START } from './entry.ts';
import { JsonError } from './error.ts';
import { excessOf } from './skip.ts';
import { draft, grown, type Tape, tapeOf } from './tape.ts';
import { NO_WORD, wordAt } from './words.ts';
import { BYTES_PER_ENTRY, BYTES_PER_NUMBER, BYTES_PER_VALUE, STEPS_PER_ENTRY, spend, work } from './work.ts';

const OUTSIDE = -1;

const byteSet = (characters: string) =>
  Uint8Array.from({ length: 256 }, (_, byte) => +characters.includes(String.fromCharCode(byte)));
const SHORT_ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

/** Is told the number of entries so far before the tape takes more memory, and may throw. */
export type OnGrowth = (entries: number) => void;

/** The `EXTENT` of the string that was scanned last. */
let escapes = 0;
/** What the values that were scanned last would take in memory, beside their entries. */
let valueBytes = 0;

/** Checks that `bytes` is one RFC 8259 value. */
export function scanText(bytes: Buffer, maxDepth: number, onGrowth?: OnGrowth): Tape {
  if (!isUtf8(bytes)) throw new JsonError('the text is not valid UTF-8');
  const tape = scanValue(bytes, 0, maxDepth, onGrowth);
  const rest = skipSpace(bytes, tape.cells[tape.root + END] as number);
  if (rest < bytes.length) throw expected(bytes, rest, 'the end of the text');
  spend(bytes.length / 4);
  work.bytesMade += valueBytes;
  return tape;
}

/** Checks the value that begins at `from`, and counts the work and the tape. */
export function scanValue(bytes: Buffer, from: number, maxDepth = Number.POSITIVE_INFINITY, onGrowth?: OnGrowth): Tape {
  const view = viewOf(bytes);
  let cells = draft;
  let size = 0;
  /** The slot of the innermost open container. Until it closes, its `EXTENT` is the slot of the one around it. */
  let open = OUTSIDE;
  let closer = 0;
  let depth = 0;
  let values = 0;
  let numbers = 0;
  for (let at = from; ; ) {
    if ((bytes[at] as number) <= SPACE) at = skipSpace(bytes, at);
    if (size === cells.length) {
      onGrowth?.(size / ENTRY);
      cells = grown(cells);
    }
    if (closer === CLOSE_OBJECT) {
      if (bytes[at] !== QUOTE) throw expected(bytes, at, 'a key in double quotes');
      const key = at;
      at = scanString(bytes, view, at);
      const word = wordAt(view, key, at);
      cells[size + KEY] = word !== NO_WORD ? ~word : escapes === 0 ? key : ESCAPED - key;
      if (bytes[at] !== COLON) {
        at = skipSpace(bytes, at);
        if (bytes[at] !== COLON) throw expected(bytes, at, '":"');
      }
      if ((bytes[++at] as number) <= SPACE) at = skipSpace(bytes, at);
    }

    const first = bytes[at];
    cells[size + START] = at;
    values++;
    if (first === QUOTE) {
      cells[size + END] = at = scanString(bytes, view, at);
      cells[size + EXTENT] = escapes;
      size += ENTRY;
    } else if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      cells[size + EXTENT] = open;
      open = size;
      size += ENTRY;
      closer = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      depth++;
      if ((bytes[++at] as number) <= SPACE) at = skipSpace(bytes, at);
      if (bytes[at] !== closer) {
        if (depth > maxDepth) throw faultAt(bytes, at, `nesting is deeper than ${maxDepth} levels`);
        continue;
      }
    } else {
      const isNumber = first === MINUS || isDigit(first);
      if (isNumber) numbers++;
      cells[size + END] = at = isNumber ? scanNumber(bytes, at) : scanLiteral(bytes, at);
      cells[size + EXTENT] = 0;
      if (closer !== CLOSE_ARRAY) size += ENTRY;
    }

    while (open !== OUTSIDE) {
      if ((bytes[at] as number) <= SPACE) at = skipSpace(bytes, at);
      const next = bytes[at++];
      if (next === COMMA) break;
      if (next !== closer) throw expected(bytes, at - 1, `"," or "${String.fromCharCode(closer)}"`);
      const outer = cells[open + EXTENT] as number;
      cells[open + END] = at;
      cells[open + EXTENT] = size - open;
      open = outer;
      depth--;
      if (open !== OUTSIDE) closer = bytes[cells[open + START] as number] === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
    }
    if (open !== OUTSIDE) continue;
    spend((at - from) / 4 + (STEPS_PER_ENTRY * size) / ENTRY);
    work.bytesMade += (BYTES_PER_ENTRY * size) / ENTRY;
    valueBytes = BYTES_PER_NUMBER * numbers + (BYTES_PER_VALUE - BYTES_PER_ENTRY) * (values - numbers);
    return tapeOf(cells, size, view);
  }
}

function scanLiteral(bytes: Buffer, start: number): number {
  const first = bytes[start];
  const word = first === 0x74 ? 'true' : first === 0x66 ? 'false' : 'null';
  for (let i = 0; i < word.length; i++) {
    if (bytes[start + i] !== word.charCodeAt(i)) throw expected(bytes, start, 'a value');
  }
  return start + word.length;
}

function scanString(bytes: Buffer, view: DataView, start: number): number {
  const { length } = bytes;
  let found = 0;
  for (let at = start + 1; at < length; at++) {
    at = skipPlainWords(view, at, length);
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      escapes = 0 - found;
      return at + 1;
    }
    if (byte === BACKSLASH) {
      const letter = bytes[at + 1] ?? 0;
      if (SHORT_ESCAPES[letter]) {
        found = (found + 2) | (letter === 0x2f ? 1 : 0);
        at++;
      } else {
        checkUnitEscape(bytes, at);
        found = (found + 2 * excessOf(bytes, at)) | 1;
        at += 5;
      }
    } else if (byte < SPACE) {
      throw faultAt(bytes, at, 'a line break or other control character in a string must be escaped');
    }
  }
  throw faultAt(bytes, start, 'a string is never closed');
}

function checkUnitEscape(bytes: Buffer, backslash: number): void {
  if (bytes[backslash + 1] !== 0x75) throw faultAt(bytes, backslash, 'a backslash starts no known escape');
  for (let at = backslash + 2; at < backslash + 6; at++) {
    if (!HEX_DIGITS[bytes[at] ?? 0]) throw expected(bytes, at, 'a hexadecimal digit');
  }
}

function scanNumber(bytes: Buffer, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === 0x30 ? at + 1 : scanDigits(bytes, at);
  if (bytes[at] === 0x2e) at = scanDigits(bytes, at + 1);
  if (bytes[at] !== 0x65 && bytes[at] !== 0x45) return at;
  const signed = bytes[at + 1] === MINUS || bytes[at + 1] === 0x2b;
  return scanDigits(bytes, at + (signed ? 2 : 1));
}

function scanDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (isDigit(bytes[at])) at++;
  if (at === start) throw expected(bytes, at, 'a digit');
  return at;
}

function expected(bytes: Buffer, at: number, what: string): JsonError {
  const [character] = bytes.toString('utf8', at, at + 4);
  const found = character === undefined ? 'the end of the text' : JSON.stringify(character);
  return faultAt(bytes, at, `expected ${what} but found ${found}`);
}

function faultAt(bytes: Buffer, offset: number, message: string): JsonError {
  let line = 1;
  let column = 1;
  for (let at = 0; at < offset; at++) {
    const byte = bytes[at] as number;
    if (byte === 0x0a) {
      line++;
      column = 1;
    } else if ((byte & 0xc0) !== 0x80) column++;
  }
  return Object.assign(new JsonError(`${message} at line ${line}, column ${column}`), {
    syntax: { message, line, column },
  });
}
