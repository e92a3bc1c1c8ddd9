/**
 * Where the values of a text lie. The scanner notes this as it checks the text, so that no reader walks over a byte again.
 * Values have entries in the order in which they begin, and a slot is where an entry begins. The numbers and literals of an
 * array have none, since a vector has very many and they are quick to step over.
 */
import { QUOTE } from './bytes.ts';
import { ENTRY, ESCAPED, EXTENT, KEY, START } from './entry.ts';
import { WORDS } from './words.ts';
import { spend } from './work.ts';

export class Tape {
  readonly cells: Int32Array;
  /** The slot of the outermost value. */
  readonly root: number;
  /** The text, for reading several bytes at a time. */
  readonly view: DataView;
  /** The short strings that were decoded last. */
  recent: { starts: number[]; texts: string[] } | undefined;

  constructor(cells: Int32Array, root: number, view: DataView) {
    this.cells = cells;
    this.root = root;
    this.view = view;
  }

  get isLong(): boolean {
    return this.cells.length > SHARED_CELLS;
  }
}

/** The slot after a value and its contents. */
export function after(cells: Int32Array, slot: number): number {
  const extent = cells[slot + EXTENT] as number;
  return slot + (extent > 0 ? extent : ENTRY);
}

/** Those directly inside a container, up to `most`. */
export function countEntries(cells: Int32Array, container: number, most: number): number {
  const stop = after(cells, container);
  let count = 0;
  for (let slot = container + ENTRY; slot < stop && count < most; slot = after(cells, slot)) count++;
  return count;
}

export const isWord = (key: number) => key < 0 && key > ESCAPED;

export function keyStart(bytes: Buffer, cells: Int32Array, slot: number): number {
  const key = cells[slot + KEY] as number;
  if (key >= 0) return key;
  return isWord(key) ? keyEnd(bytes, cells, slot) - (WORDS[~key] as string).length - 2 : ESCAPED - key;
}

/** Only a colon and white space stand between a key and its value. */
export function keyEnd(bytes: Buffer, cells: Int32Array, slot: number): number {
  let at = (cells[slot + START] as number) - 1;
  while (bytes[at - 1] !== QUOTE) at--;
  return at;
}

// Making a typed array takes longer than scanning a small text, so small tapes share one, as small Buffers do.
const SHARED_CELLS = 2048;
let shared = new Int32Array(SHARED_CELLS);
let sharedUsed = 0;

const KEPT_DRAFT_CELLS = 512 * 1024;
/** What the scanner writes to while it does not know how long the tape will be. */
export let draft: Int32Array = new Int32Array(SHARED_CELLS);

export function grown(cells: Int32Array): Int32Array {
  // Before the memory is taken, since a text may have a value for every three bytes.
  spend(cells.byteLength / 2);
  const larger = new Int32Array(2 * cells.length);
  larger.set(cells);
  if (larger.length <= KEPT_DRAFT_CELLS) draft = larger;
  return larger;
}

export function tapeOf(cells: Int32Array, size: number, view: DataView): Tape {
  if (cells !== draft) return new Tape(cells, 0, view);
  if (size > SHARED_CELLS / 4) return new Tape(cells.slice(0, size), 0, view);
  if (sharedUsed + size > SHARED_CELLS) {
    shared = new Int32Array(SHARED_CELLS);
    sharedUsed = 0;
  }
  const target = shared;
  const root = sharedUsed;
  for (let at = 0; at < size; at++) target[root + at] = cells[at] as number;
  sharedUsed += size;
  return new Tape(target, root, view);
}
