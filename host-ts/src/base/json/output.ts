/** The bytes of JSON text while it is being written. */
import { BACKSLASH, plainBytesIn, QUOTE, viewOf } from './bytes.ts';
import { BYTES_PER_TEXT, spend, work } from './work.ts';

const PAGE_BYTES = 32 * 1024;
// Copying by hand beats a native call up to about here.
export const SHORT_COPY_BYTES = 96;
const WORD_COPY_BYTES = 384;
const WORD = 8;
// A longer span is only noted, and copied once when the size of the whole is known.
const NOTED_SPAN_BYTES = 2048;
// A span this large is sent from where it lies, so the nodes of a flow share one copy of a conversation.
const SHARED_SPAN_BYTES = 128 * 1024;
const MOST_BYTES_PER_UNIT = 3;
// Escaping a text whole makes two copies of it, so a longer one is escaped in slices, and only where it must be.
const SLICE_UNITS = 64 * 1024;
const MAY_NEED_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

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

interface Span {
  bytes: Buffer;
  start: number;
  end: number;
}

/** A text leaves its pages for the next, since V8 answers many new buffers with full collections. */
const sparePages: Page[] = [];
const MAX_SPARE_PAGES = 64;

interface Page {
  bytes: Buffer;
  view: DataView;
}

function newPage(): Page {
  const spare = sparePages.pop();
  if (spare) return spare;
  // The last word of a fragment may reach past its end.
  const bytes = Buffer.allocUnsafeSlow(PAGE_BYTES + WORD);
  return { bytes, view: viewOf(bytes) };
}

export class Output {
  /** What comes before the open part of the page. Long text waits here to be encoded. */
  private readonly pieces: (Span | string)[] = [];
  private piecesSize = 0;
  private readonly pages = [newPage()];
  private page = (this.pages[0] as Page).bytes;
  private view = (this.pages[0] as Page).view;
  private start = 0;
  private at = 0;

  get size(): number {
    return this.piecesSize + this.at - this.start;
  }

  byte(byte: number): void {
    if (this.at === PAGE_BYTES) this.turnPage();
    this.page[this.at++] = byte;
  }

  fragment({ size, words }: Fragment): void {
    this.reserve(size);
    const { view, at } = this;
    for (let word = 0; word < words.length; word++) view.setFloat64(at + WORD * word, words[word] as number, true);
    this.at = at + size;
  }

  text(text: string): void {
    if (text.length > NOTED_SPAN_BYTES) {
      this.note(text, Buffer.byteLength(text));
      return;
    }
    this.reserve(MOST_BYTES_PER_UNIT * text.length);
    const { page, at } = this;
    let done = 0;
    if (text.length <= SHORT_COPY_BYTES)
      for (; done < text.length && text.charCodeAt(done) <= 0x7f; done++) page[at + done] = text.charCodeAt(done);
    this.at += done === text.length ? done : page.write(text, at);
  }

  /** As a string literal. */
  string(text: string): void {
    const { length } = text;
    if (length <= SHORT_COPY_BYTES) {
      this.reserve(length + 2);
      const { page, at } = this;
      let done = 0;
      for (; done < length; done++) {
        const unit = text.charCodeAt(done);
        if (unit < 0x20 || unit > 0x7f || unit === QUOTE || unit === BACKSLASH) break;
        page[at + 1 + done] = unit;
      }
      if (done === length) {
        page[at] = page[at + length + 1] = QUOTE;
        this.at += length + 2;
        return;
      }
    }
    if (length > SLICE_UNITS) this.longString(text);
    else this.text(JSON.stringify(text));
  }

  private longString(text: string): void {
    this.byte(QUOTE);
    for (let start = 0, end = 0; start < text.length; start = end) {
      end = start + SLICE_UNITS;
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      const slice = text.slice(start, end);
      this.text(MAY_NEED_ESCAPE.test(slice) ? JSON.stringify(slice).slice(1, -1) : slice);
    }
    this.byte(QUOTE);
  }

  /** With a `view` of the bytes, a short span is copied faster. */
  copy(bytes: Buffer, start: number, end: number, view?: DataView): void {
    const size = end - start;
    if (size > NOTED_SPAN_BYTES) {
      this.note({ bytes, start, end }, size);
      return;
    }
    this.reserve(size);
    if (view && size >= WORD && size <= WORD_COPY_BYTES) copyWords(this.view, this.at, view, start, end);
    else copyBytes(this.page, this.at, bytes, start, end);
    this.at += size;
  }

  /** Valid JSON text as a string literal. */
  quote(view: DataView, start: number, end: number): void {
    this.byte(QUOTE);
    for (let from = start; from < end; from += NOTED_SPAN_BYTES) {
      const stop = Math.min(end, from + NOTED_SPAN_BYTES);
      this.reserve(2 * (stop - from));
      this.at = quoteBytes(this.view, this.at, view, from, stop);
    }
    this.byte(QUOTE);
  }

  /** This or `finishInParts` is the last call. */
  finish(): Buffer {
    this.close();
    return join(this.pieces, this.piecesSize);
  }

  /** Leaves large spans uncopied. */
  finishInParts(): Buffer[] {
    this.close();
    const parts: Buffer[] = [];
    let pending: (Span | string)[] = [];
    for (const piece of this.pieces) {
      if (typeof piece === 'string' || piece.end - piece.start < SHARED_SPAN_BYTES) pending.push(piece);
      else {
        parts.push(join(pending), piece.bytes.subarray(piece.start, piece.end));
        pending = [];
      }
    }
    parts.push(join(pending, parts.length === 0 ? this.piecesSize : undefined));
    return parts;
  }

  private reserve(count: number): void {
    if (this.at + count > PAGE_BYTES) this.turnPage();
  }

  private turnPage(): void {
    // `join` counts these bytes, but one span may be written so many times that it would come too late.
    if (work.stepsLeft < this.size / 2) spend(this.size / 2);
    this.cut();
    const next = newPage();
    this.pages.push(next);
    this.page = next.bytes;
    this.view = next.view;
    this.start = this.at = 0;
  }

  private note(piece: Span | string, size: number): void {
    this.cut();
    this.pieces.push(piece);
    this.piecesSize += size;
  }

  private cut(): void {
    const { page, start, at } = this;
    this.pieces.push({ bytes: page, start, end: at });
    this.piecesSize += at - start;
    this.start = at;
  }

  private close(): void {
    this.cut();
    for (const page of this.pages) if (sparePages.length < MAX_SPARE_PAGES) sparePages.push(page);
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
function copyWords(out: DataView, from: number, view: DataView, start: number, end: number): void {
  const shift = from - start;
  const last = end - WORD;
  for (let at = start; at < last; at += WORD) out.setFloat64(at + shift, view.getFloat64(at, true), true);
  out.setFloat64(last + shift, view.getFloat64(last, true), true);
}

/** Copies four bytes at a time, and then goes back to the first of them that must be escaped. */
function quoteBytes(out: DataView, from: number, view: DataView, start: number, end: number): number {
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

const sizeOf = (piece: Span | string) =>
  typeof piece === 'string' ? Buffer.byteLength(piece) : piece.end - piece.start;

function join(
  pieces: readonly (Span | string)[],
  size = pieces.reduce((sum, piece) => sum + sizeOf(piece), 0),
): Buffer {
  // Before the memory is taken, since one span may be written many times.
  spend(size / 2);
  work.bytesMade += size + BYTES_PER_TEXT;
  const out = Buffer.allocUnsafe(size);
  let at = 0;
  for (const piece of pieces)
    at =
      typeof piece === 'string' ? at + out.write(piece, at) : copyBytes(out, at, piece.bytes, piece.start, piece.end);
  return out;
}
