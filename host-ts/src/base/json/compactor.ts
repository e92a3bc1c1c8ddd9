import { COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from './bytes.ts';
import { copyBytes } from './copy.ts';
import { END, ENTRY, ESCAPED, EXTENT, KEY, START } from './entry.ts';
import { JsonError, toPointer } from './error.ts';
import { Json } from './json.ts';
import { readString, skipScalar } from './skip.ts';
import { stepsTo } from './steps-to.ts';
import { after, isWord, keyEnd, keyStart } from './tape.ts';

// No spelling of a string is more than six times as long as its compact one.
const MAX_ESCAPE_GROWTH = 6;
// A number needs an exponent or this many digits to overflow a double.
const OVERFLOW_DIGITS = 309;
const FEW_KEYS = 12;

export interface Bounds {
  bytes: number;
  depth: number;
}

/**
 * Follows a value's tape, and copies its text in runs between the places that change. Text that is compact already is not
 * copied at all, and a string is read only if it may have another spelling.
 */
export class Compactor {
  private readonly json: Json;
  private readonly bytes: Buffer;
  private readonly cells: Int32Array;
  private readonly bounds: Bounds;
  private out: Buffer | undefined;
  private size = 0;
  /** Where the run that is still to be copied starts. */
  private from: number;

  constructor(json: Json, bounds: Bounds) {
    this.json = json;
    this.bounds = bounds;
    this.bytes = json.bytes;
    this.cells = json.indexed().cells;
    this.from = json.start;
  }

  run(): Json {
    const { bytes, start, end, tape, slot } = this.json;
    this.reserve(this.value(slot, 0));
    if (!this.out) return new Json(bytes, start, end, tape, slot);
    // The view ends with the value, so that no reader can run on into unwritten memory.
    return new Json(this.copyRun(end).subarray(0, this.size));
  }

  /** These return where the value ends. */
  private value(slot: number, depth: number): number {
    const { cells } = this;
    const start = cells[slot + START] as number;
    const end = cells[slot + END] as number;
    if (depth > this.bounds.depth) throw this.tooDeep(start);
    const first = this.bytes[start];
    if (first === OPEN_OBJECT) this.object(slot, depth + 1);
    else if (first === OPEN_ARRAY) this.array(slot, depth + 1);
    else if (first !== QUOTE) this.scalar(start, end);
    else if ((cells[slot + EXTENT] as number) & 1) this.respell(start, end, start);
    return end;
  }

  private object(object: number, depth: number): void {
    const { bytes, cells } = this;
    const stop = after(cells, object);
    const start = cells[object + START] as number;
    // A few keys without escapes are compared as bytes.
    let decoded: Set<string> | undefined;
    let at = start;
    for (let slot = object + ENTRY, count = 0; slot < stop; slot = after(cells, slot), count++) {
      const key = keyStart(bytes, cells, slot);
      const end = keyEnd(bytes, cells, slot);
      const value = cells[slot + START] as number;
      const hasEscape = (cells[slot + KEY] as number) <= ESCAPED;
      if (key !== at + 1) this.dropSpace(at, key);
      if (hasEscape) this.respell(key, end, start);
      if (hasEscape || count === FEW_KEYS) decoded ??= this.keysBefore(object, slot);
      if (decoded) this.reserve(end);
      const isRepeated = decoded
        ? decoded.size === decoded.add(readString(bytes, key, end)).size
        : this.hasKeyBefore(object, slot, key, end);
      if (isRepeated) throw this.fault(end, value, 'a key appears twice');
      if (value !== end + 1) this.dropSpace(end, value);
      at = this.value(slot, depth);
    }
    const closer = (cells[object + END] as number) - 1;
    if (at !== closer) this.dropSpace(at, closer);
  }

  private keysBefore(object: number, stop: number): Set<string> {
    const { bytes, cells } = this;
    const decoded = new Set<string>();
    for (let slot = object + ENTRY; slot < stop; slot = after(cells, slot))
      decoded.add(readString(bytes, keyStart(bytes, cells, slot), keyEnd(bytes, cells, slot)));
    return decoded;
  }

  private hasKeyBefore(object: number, stop: number, start: number, end: number): boolean {
    const { bytes, cells } = this;
    for (let slot = object + ENTRY; slot < stop; slot = after(cells, slot)) {
      const other = cells[slot + KEY] as number;
      if (other === cells[stop + KEY]) return true;
      if (isWord(other)) continue;
      const shift = other - start;
      let at = start + 1;
      while (at < end && bytes[at] === bytes[at + shift]) at++;
      if (at === end) return true;
    }
    return false;
  }

  private array(array: number, depth: number): void {
    const { bytes, cells } = this;
    const stop = after(cells, array);
    const closer = (cells[array + END] as number) - 1;
    for (let at = (cells[array + START] as number) + 1, slot = array + ENTRY; at < closer; ) {
      const byte = bytes[at] as number;
      if (byte === COMMA) at++;
      else if (byte <= 0x20) at = this.dropRun(at);
      else if (slot < stop && cells[slot + START] === at) {
        at = this.value(slot, depth);
        slot = after(cells, slot);
      } else if (depth > this.bounds.depth) throw this.tooDeep(at);
      else at = this.scalar(at, skipScalar(bytes, at));
    }
  }

  private scalar(start: number, end: number): number {
    const { bytes } = this;
    this.reserve(end);
    let mayOverflow = end - start >= OVERFLOW_DIGITS;
    for (let at = start + 1; at < end - 1; at++) mayOverflow ||= ((bytes[at] as number) | 0x20) === 0x65;
    if (mayOverflow && !Number.isFinite(Number(bytes.toString('latin1', start, end))))
      throw this.fault(end, start, 'a number is too large for a double');
    return end;
  }

  /** `owner` is where the value starts that a fault belongs to, which for a key is its object. */
  private respell(start: number, end: number, owner: number): void {
    if (end - start > this.bounds.bytes * MAX_ESCAPE_GROWTH) throw this.tooLarge();
    const text = readString(this.bytes, start, end);
    if (!text.isWellFormed()) throw this.fault(start, owner, 'a string holds a lone surrogate');
    const literal = JSON.stringify(text);
    this.reserve(start + Buffer.byteLength(literal));
    const out = this.copyRun(start);
    this.size += out.write(literal, this.size);
    this.from = end;
  }

  /** Between these there is nothing but white space and punctuation. */
  private dropSpace(start: number, end: number): void {
    for (let at = start; at < end; ) at = (this.bytes[at] as number) <= 0x20 ? this.dropRun(at) : at + 1;
  }

  private dropRun(start: number): number {
    this.copyRun(start);
    this.from = skipSpace(this.bytes, start);
    return this.from;
  }

  private copyRun(end: number): Buffer {
    this.reserve(end);
    this.out ??= Buffer.allocUnsafe(Math.min(this.json.size, this.bounds.bytes));
    this.size = copyBytes(this.out, this.size, this.bytes, this.from, end);
    this.from = end;
    return this.out;
  }

  /** Throws unless a run up to here would fit. */
  private reserve(end: number): void {
    if (this.size + end - this.from > this.bounds.bytes) throw this.tooLarge();
  }

  private tooLarge(): JsonError {
    return new JsonError(`the value is larger than ${this.bounds.bytes} bytes`);
  }

  private tooDeep(start: number): JsonError {
    return this.fault(start, start, `nesting is deeper than ${this.bounds.depth} levels`);
  }

  /** For the value at `start`, unless the text that has been `reached` is too large already. */
  private fault(reached: number, start: number, message: string): JsonError {
    this.reserve(reached);
    const steps = stepsTo(this.json, start);
    return new JsonError(message, toPointer(steps.map((step) => step.slice(0, 128).toWellFormed())));
  }
}
