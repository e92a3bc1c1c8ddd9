import { COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from './bytes.ts';
import { decodeString } from './decode-string.ts';
import { END, ENTRY, EXTENT, START } from './entry.ts';
import { JsonError } from './error.ts';
import { findMember, hasOnlyKeys, keyOf, spells } from './keys.ts';
import { type OnGrowth, scanText, scanValue } from './scan.ts';
import { readAscii, readString, skipScalar, stringBytes } from './skip.ts';
import { after, countEntries, type Tape } from './tape.ts';
import { BYTES_PER_DECODING_STEP, STEPS_PER_VALUE, spend } from './work.ts';

export type JsonType = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
export const MAX_NESTING = 512;
/** Bounds what listing one container may allocate. No typed value can hold an object this wide. */
export const MAX_CHILDREN = 200_000;

const COUNTED_DECODING_BYTES = 256 * 1024;

/**
 * A JSON value as a span of valid text. Nothing is decoded until it is asked for, and writing a span copies its bytes,
 * so whatever we only forward keeps its spelling and order.
 */
export class Json {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
  /** What we wrote ourselves has none until it is looked into. */
  tape: Tape | undefined;
  slot: number;
  #number: number | undefined;

  /** The span must be valid JSON; text from outside goes through `parse`. */
  constructor(bytes: Buffer, start = 0, end = bytes.length, tape?: Tape, slot = 0) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.tape = tape;
    this.slot = slot;
  }

  static parse(text: Buffer | string, maxDepth = MAX_NESTING, onGrowth?: OnGrowth): Json {
    if (typeof text === 'string' && !text.isWellFormed()) throw new JsonError('the text holds a lone surrogate');
    const bytes = typeof text === 'string' ? Buffer.from(text) : text;
    const tape = scanText(bytes, maxDepth, onGrowth);
    return inSlot(bytes, tape, tape.root);
  }

  /** The value that begins at `start`, in text that is known to be valid. */
  static at(bytes: Buffer, start: number): Json {
    const tape = scanValue(bytes, start);
    const json = inSlot(bytes, tape, tape.root);
    // Nothing keeps a caller from scanning the same bytes again, at each level of a nest.
    spend(json.size / 2);
    return json;
  }

  /** A number's text, which need not be decoded again. */
  static ofNumber(bytes: Buffer, number: number): Json {
    const json = new Json(bytes);
    json.#number = number;
    return json;
  }

  get type(): JsonType {
    switch (this.bytes[this.start]) {
      case OPEN_OBJECT:
        return 'object';
      case OPEN_ARRAY:
        return 'array';
      case QUOTE:
        return 'string';
      case 0x74:
      case 0x66:
        return 'boolean';
      case 0x6e:
        return 'null';
      default:
        return 'number';
    }
  }

  /** In bytes, as written. */
  get size(): number {
    return this.end - this.start;
  }

  /** Whether this is `{}` or `[]`. */
  get isEmpty(): boolean {
    return (this.type === 'object' || this.type === 'array') && this.firstChild() === this.end - 1;
  }

  /** Undefined for `null`, which request members use to mean absent. */
  orAbsent(): Json | undefined {
    return this.type === 'null' ? undefined : this;
  }

  string(): string | undefined {
    if (this.type !== 'string') return undefined;
    if (this.tape) return decodeString(this.bytes, this.tape, this.slot);
    spend(this.size / BYTES_PER_DECODING_STEP);
    return readString(this.bytes, this.start, this.end);
  }

  /** How many bytes of UTF-8 all the strings and keys in it have, found without decoding them. */
  stringBytes(): number {
    const { tape } = this;
    if (tape && this.type === 'string') return this.size - 2 - (-(tape.cells[this.slot + EXTENT] as number) >> 1);
    return stringBytes(this.bytes, this.start, this.end);
  }

  number(): number | undefined {
    if (this.type === 'number') this.#number ??= Number(readAscii(this.bytes, this.start, this.end) ?? this.text());
    return this.#number;
  }

  boolean(): boolean | undefined {
    return this.type === 'boolean' ? this.bytes[this.start] === 0x74 : undefined;
  }

  /** Whether this is the given string, usually without decoding it. */
  is(text: string): boolean {
    return this.type === 'string' && spells(this.bytes, this.start, text);
  }

  /** An object's member. Of a repeated key the last counts, as in the parsers of providers. */
  get(key: string): Json | undefined {
    const { bytes } = this;
    if (bytes[this.start] !== OPEN_OBJECT) return undefined;
    const tape = this.indexed();
    const slot = findMember(bytes, tape.cells, this.slot, key);
    return slot < 0 ? undefined : inSlot(bytes, tape, slot);
  }

  /** The same as `get(key)?.string()`, without making the span. */
  getString(key: string): string | undefined {
    const { bytes } = this;
    if (bytes[this.start] !== OPEN_OBJECT) return undefined;
    const tape = this.indexed();
    const slot = findMember(bytes, tape.cells, this.slot, key);
    const isString = slot >= 0 && bytes[tape.cells[slot + START] as number] === QUOTE;
    return isString ? decodeString(bytes, tape, slot) : undefined;
  }

  /** Whether this has no member but the given ones. It decodes nothing. */
  hasOnlyKeys(keys: readonly string[]): boolean {
    return this.type !== 'object' || hasOnlyKeys(this.bytes, this.indexed().cells, this.slot, keys);
  }

  /** How many members an object has, with any repeated ones. This counts as listing them. */
  countMembers(): number {
    if (this.type !== 'object') return 0;
    const count = countEntries(this.indexed().cells, this.slot, MAX_CHILDREN + 1);
    if (count > MAX_CHILDREN) throw new JsonError(`an object has more than ${MAX_CHILDREN} members`);
    spend(STEPS_PER_VALUE * (count + 1));
    return count;
  }

  /** An object's members in order, in a new map; none for any other type. */
  members(onRepeat?: (key: string) => void): Map<string, Json> {
    const members = new Map<string, Json>();
    const count = this.countMembers();
    const { bytes } = this;
    const tape = this.tape as Tape;
    for (let done = 0, slot = this.slot + ENTRY; done < count; done++, slot = after(tape.cells, slot)) {
      const key = keyOf(bytes, tape.cells, slot);
      if (onRepeat && members.has(key)) onRepeat(key);
      members.set(key, inSlot(bytes, tape, slot));
    }
    return members;
  }

  /** An array's items; none for any other type. */
  items(most = MAX_CHILDREN): Json[] {
    const { bytes } = this;
    if (bytes[this.start] !== OPEN_ARRAY) return [];
    const tape = this.indexed();
    const { cells } = tape;
    const stop = after(cells, this.slot);
    // An array that grows from nothing takes room for seventeen, and most have one or two items.
    const items: Json[] = new Array(countEntries(cells, this.slot, most));
    let count = 0;
    let walked = 0;
    for (let at = this.firstChild(), slot = this.slot + ENTRY; at < this.end - 1; ) {
      if (count === most) throw new JsonError(`an array has more than ${most} items`);
      const hasEntry = slot < stop && cells[slot + START] === at;
      const item = hasEntry ? inSlot(bytes, tape, slot) : new Json(bytes, at, skipScalar(bytes, at));
      if (hasEntry) slot = after(cells, slot);
      items[count++] = item;
      at = nextChild(bytes, item.end);
      walked += at - (hasEntry ? item.end : item.start);
    }
    spend(walked + STEPS_PER_VALUE * items.length);
    return items;
  }

  /** Its tape, on which it has the `slot`. */
  indexed(): Tape {
    if (this.tape) return this.tape;
    const tape = scanValue(this.bytes, this.start);
    this.tape = tape;
    this.slot = tape.root;
    return tape;
  }

  raw(): Buffer {
    return this.bytes.subarray(this.start, this.end);
  }

  text(): string {
    spend(this.size / BYTES_PER_DECODING_STEP);
    return this.bytes.toString('utf8', this.start, this.end);
  }

  /** An ordinary JavaScript value. It may round numbers and reorder keys: read it, but forward the span. */
  decode(): unknown {
    // Each entry is a string, a container or a member, which are what decoding allocates.
    if (this.size > COUNTED_DECODING_BYTES)
      spend((STEPS_PER_VALUE * (after(this.indexed().cells, this.slot) - this.slot)) / ENTRY);
    return JSON.parse(this.text());
  }

  private firstChild(): number {
    return skipSpace(this.bytes, this.start + 1);
  }
}

function inSlot(bytes: Buffer, tape: Tape, slot: number): Json {
  const { cells } = tape;
  return new Json(bytes, cells[slot + START] as number, cells[slot + END] as number, tape, slot);
}

function nextChild(bytes: Buffer, previousEnd: number): number {
  const at = skipSpace(bytes, previousEnd);
  return bytes[at] === COMMA ? skipSpace(bytes, at + 1) : at;
}

export function sizeOf(values: Iterable<Json>): number {
  let bytes = 0;
  for (const value of values) bytes += value.size;
  return bytes;
}
