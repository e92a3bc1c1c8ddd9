/** The bytes of JSON text while it is being written. */
import { BACKSLASH, QUOTE } from './bytes.ts';
import { copyBytes, copyWords, type Fragment, quoteBytes, SHORT_COPY_BYTES, WORD, WORD_COPY_BYTES } from './copy.ts';
import { giveBack, newPage, PAGE_BYTES, type Page } from './pages.ts';
import { BYTES_PER_TEXT, spend, work } from './work.ts';

// A longer span is only noted, and copied once when the size of the whole is known.
const NOTED_SPAN_BYTES = 2048;
// A span this large is sent from where it lies, so the nodes of a flow share one copy of a conversation.
const SHARED_SPAN_BYTES = 128 * 1024;
const MOST_BYTES_PER_UNIT = 3;
// Escaping a text whole makes two copies of it, so a longer one is escaped in slices, and only where it must be.
const SLICE_UNITS = 64 * 1024;
const MAY_NEED_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

interface Span {
  bytes: Buffer;
  start: number;
  end: number;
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
    giveBack(this.pages);
  }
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
