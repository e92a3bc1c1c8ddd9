/** Finds an object's members on its tape. */
import { BACKSLASH, QUOTE } from './bytes.ts';
import { ENTRY, EXTENT, KEY, START } from './entry.ts';
import { readString, skipString } from './skip.ts';
import { after, isWord, keyEnd, keyStart } from './tape.ts';
import { WORDS } from './words.ts';
import { STEPS_PER_ENTRY, spend } from './work.ts';

function hasKey(bytes: Buffer, cells: Int32Array, slot: number, name: string): boolean {
  const key = cells[slot + KEY] as number;
  return isWord(key) ? WORDS[~key] === name : spells(bytes, keyStart(bytes, cells, slot), name);
}

/** The slot of the last member with this key, or -1. */
export function findMember(bytes: Buffer, cells: Int32Array, object: number, name: string): number {
  const stop = object + (cells[object + EXTENT] as number);
  let found = -1;
  let passed = 0;
  for (let slot = object + ENTRY; slot < stop; slot = after(cells, slot), passed++)
    if (hasKey(bytes, cells, slot, name)) found = slot;
  spend(STEPS_PER_ENTRY * passed);
  return found;
}

export function hasOnlyKeys(bytes: Buffer, cells: Int32Array, object: number, names: readonly string[]): boolean {
  const stop = object + (cells[object + EXTENT] as number);
  for (let slot = object + ENTRY; slot < stop; slot = after(cells, slot)) {
    let tried = 0;
    while (tried < names.length && !hasKey(bytes, cells, slot, names[tried] as string)) tried++;
    spend(STEPS_PER_ENTRY * tried);
    if (tried === names.length) return false;
  }
  return true;
}

export function keyOf(bytes: Buffer, cells: Int32Array, slot: number): string {
  const key = cells[slot + KEY] as number;
  if (isWord(key)) return WORDS[~key] as string;
  const start = keyStart(bytes, cells, slot);
  spend((cells[slot + START] as number) - start);
  return readString(bytes, start, keyEnd(bytes, cells, slot));
}

/** Whether the string literal at `start` stands for `text`. */
export function spells(bytes: Buffer, start: number, text: string): boolean {
  const { length } = text;
  for (let i = 0; i < length; i++) {
    const byte = bytes[start + 1 + i] as number;
    const unit = text.charCodeAt(i);
    if (byte === BACKSLASH || (byte > 0x7f && unit > 0x7f)) return decodesTo(bytes, start, text);
    if (byte !== unit || byte === QUOTE) return false;
  }
  return bytes[start + 1 + length] === QUOTE;
}

function decodesTo(bytes: Buffer, start: number, text: string): boolean {
  const end = skipString(bytes, start);
  spend(STEPS_PER_ENTRY + end - start);
  return readString(bytes, start, end) === text;
}
