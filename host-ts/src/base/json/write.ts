import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpace,
  viewOf,
} from './bytes.ts';
import { Fragment, SHORT_COPY_BYTES } from './copy.ts';
import { Json } from './json.ts';
import { Output } from './output.ts';
import { WORDS } from './words.ts';
import { BYTES_PER_TEXT, STEPS_PER_VALUE, spend, work } from './work.ts';

const KEYS = new Map(WORDS.map((word) => [word, new Fragment(`"${word}":`)]));
const UNWRITTEN = Buffer.alloc(0);
const TRUE = new Json(Buffer.from('true'));
const FALSE = new Json(Buffer.from('false'));

/** A value that is already JSON text, which `write` takes as it is. */
export class Written {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A string that holds a value's text, such as a tool call's arguments. `write` spells it without decoding the value. */
export class Quoted {
  readonly json: Json;

  constructor(json: Json) {
    this.json = json;
  }
}

/** Writes compact JSON as `JSON.stringify` would, but copies each `Json` as it is and writes a Map as an object. */
export function write(value: unknown): Buffer {
  return new Writer().add(value).finish();
}

/** Like `write`, in parts that leave large spans uncopied. */
export function writeParts(value: unknown): Buffer[] {
  return new Writer().add(value).finishInParts();
}

export function toJson(value: unknown): Json {
  if (typeof value === 'boolean') return value ? TRUE : FALSE;
  if (value instanceof Json) return value;
  const writer = new Writer();
  writer.value(value);
  // The text of a number has no negative zero.
  if (Number.isFinite(value)) return Json.ofNumber(writer.finish(), (value as number) || 0);
  if (typeof value !== 'string') writer.count();
  return new Json(writer.finish());
}

/** Quicker than `JSON.stringify` for keys and names. */
export function stringText(text: string): string {
  if (text.length > SHORT_COPY_BYTES) return JSON.stringify(text);
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit < 0x20 || unit > 0x7f || unit === QUOTE || unit === BACKSLASH) return JSON.stringify(text);
  }
  return `"${text}"`;
}

/** A non-empty object that lacks `key`, with that member added and no other byte touched. A large one is not copied. */
export function appendMember(object: Json, key: string, value: Written): Buffer[] {
  const output = new Output();
  output.copy(object.bytes, object.start, object.end - 1);
  output.text(`,"${key}":${value.text}}`);
  return output.finishInParts();
}

/** One string with a line for each of these. None is decoded, which is slow for a text of many escapes. */
export function asLines(strings: readonly Json[]): Json {
  if (strings.length === 1) return strings[0] as Json;
  const output = new Output();
  output.byte(QUOTE);
  for (const [at, { bytes, start, end }] of strings.entries()) {
    if (at > 0) output.text('\\n');
    output.copy(bytes, start + 1, end - 1);
  }
  output.byte(QUOTE);
  return new Json(output.finish());
}

/** An object with one member set, or left out for undefined. The others keep their places and spelling. */
export function withMember(object: Json | undefined, name: string, value: unknown): Json {
  return toJson(new Map<string, unknown>(object?.members()).set(name, value));
}

class Writer extends Output {
  private values = 0;

  add(value: unknown): this {
    this.value(value);
    this.count();
    return this;
  }

  count(): void {
    spend((STEPS_PER_VALUE / 2) * this.values);
    this.values = 0;
  }

  value(value: unknown): void {
    this.values++;
    if (typeof value === 'string') this.string(value);
    else if (typeof value !== 'object' || value === null) this.text(scalarText(value));
    else if (value instanceof Json) this.copy(value.bytes, value.start, value.end, value.tape?.view);
    else if (Array.isArray(value)) this.array(value);
    else if (value.constructor === Object) this.object(value as Record<string, unknown>);
    else if (value instanceof Map) this.map(value);
    else if (value instanceof Written) this.text(value.text);
    else if (value instanceof Quoted) this.quoted(value.json);
    else this.object(value as Record<string, unknown>);
  }

  private quoted({ bytes, start, end, tape }: Json): void {
    this.quote(tape?.view ?? viewOf(bytes), start, end);
  }

  private array(items: readonly unknown[]): void {
    this.byte(OPEN_ARRAY);
    for (let i = 0; i < items.length; i++) {
      if (i > 0) this.byte(COMMA);
      const item = items[i];
      if (item instanceof Json) {
        let last = item;
        while (follows(last, items[i + 1])) last = items[++i] as Json;
        this.copy(item.bytes, item.start, last.end, item.tape?.view);
      } else this.value(item);
    }
    this.byte(CLOSE_ARRAY);
  }

  private object(members: Record<string, unknown>): void {
    let isFirst = true;
    this.byte(OPEN_OBJECT);
    for (const key in members) isFirst = this.member(key, members[key], isFirst);
    this.byte(CLOSE_OBJECT);
  }

  private map(members: ReadonlyMap<string, unknown>): void {
    let isFirst = true;
    this.byte(OPEN_OBJECT);
    for (const [key, value] of members) isFirst = this.member(key, value, isFirst);
    this.byte(CLOSE_OBJECT);
  }

  /** Returns whether the next member would be the first. */
  private member(key: string, value: unknown, isFirst: boolean): boolean {
    if (value === undefined) return isFirst;
    if (!isFirst) this.byte(COMMA);
    const known = KEYS.get(key);
    if (known) this.fragment(known);
    else {
      this.string(key);
      this.byte(COLON);
    }
    this.value(value);
    return false;
  }
}

/** Writes many values as neighbours in one buffer, so that writing them again as a list is one copy. */
export class ListWriter {
  private readonly writer = new Writer();
  private start = 0;

  /** An item is put together from fragments and values, and then ended. */
  fragment(fragment: Fragment): void {
    this.writer.fragment(fragment);
  }

  /** Writes neither when the value is undefined. */
  after(fragment: Fragment, value: unknown): void {
    if (value === undefined) return;
    this.writer.fragment(fragment);
    this.writer.value(value);
  }

  /** The item's span, which has its bytes once it has been given to `finish`. */
  endItem(): Json {
    const { writer, start } = this;
    const end = writer.size;
    writer.count();
    writer.byte(COMMA);
    this.start = end + 1;
    work.bytesMade += BYTES_PER_TEXT;
    return new Json(UNWRITTEN, start, end);
  }

  finish(items: readonly Json[]): void {
    const bytes = this.writer.finish();
    for (const item of items as readonly { bytes: Buffer }[]) item.bytes = bytes;
  }
}

function scalarText(value: unknown): string {
  if (value === null) return 'null';
  return Number.isFinite(value) || typeof value === 'boolean' ? String(value) : (JSON.stringify(value) ?? 'null');
}

/** Whether only a comma and white space stand between the two. */
export function follows({ bytes, end }: Json, next: unknown): boolean {
  return (
    next instanceof Json && next.bytes === bytes && bytes[end] === COMMA && skipSpace(bytes, end + 1) === next.start
  );
}
