/** The `split` operation: a text or a collection as an array of bounded pieces. */

import { nodeFailed } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { LIMITS } from '../../base/language.ts';
import type { DataOperation } from '../../ir/plan.ts';
import { type Entry, entriesOf, like, typedResult } from './collection.ts';

type Split = DataOperation<'split'>;

// From the best place to cut to the worst.
const BOUNDARIES = ['\n\n', '\n', '. ', '。', ' '].map((boundary) => Buffer.from(boundary));

export function split(options: Split, input: Json): Json {
  const wantsText = options.separator !== undefined || options.max_chars !== undefined;
  const pieces: unknown[] = [];
  for (const piece of wantsText ? textPieces(options, input) : collectionPieces(options, input)) {
    if (pieces.push(piece) > LIMITS.pieces) throw nodeFailed(`it gives more than ${LIMITS.pieces} pieces`);
  }
  // Quotes, commas and escapes may make it larger than a typed value, where the whole was not.
  return typedResult(pieces, { anySize: true });
}

function* textPieces({ separator, max_chars: maxChars }: Split, input: Json): Generator<string> {
  if (input.type !== 'string') throw nodeFailed(`input 1 must be text, not ${input.type}`);
  if (input.stringBytes() > LIMITS.value_bytes) throw nodeFailed(`the text has over ${LIMITS.value_bytes} bytes`);
  const text = input.string() as string;
  for (const part of separator === undefined ? [text] : text.split(separator)) {
    if (part) yield* maxChars === undefined ? [part] : bounded(Buffer.from(part), maxChars);
  }
}

function* bounded(bytes: Buffer, maxChars: number): Generator<string> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    for (let count = 0; count < maxChars && end < bytes.length; count++) {
      const lead = bytes[end] as number;
      end += lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    }
    if (end < bytes.length) end = start + keptBytes(bytes.subarray(start, end));
    yield bytes.toString('utf8', start, end);
  }
}

/** Of a full window: up to the last of the best boundaries that end in its second half. */
function keptBytes(window: Buffer): number {
  for (const boundary of BOUNDARIES) {
    const at = window.lastIndexOf(boundary);
    if (at >= 0 && 2 * (at + boundary.length) > window.length) return at + boundary.length;
  }
  return window.length;
}

function* collectionPieces({ max_items: maxItems = Infinity, max_bytes: maxBytes = Infinity }: Split, input: Json) {
  let group: Entry[] = [];
  let size = 1;
  for (const [position, entry] of entriesOf(input).entries()) {
    // With the comma or bracket that follows it.
    const bytes = entry[1].size + 1 + (input.type === 'object' ? toJson(entry[0]).size + 1 : 0);
    if (1 + bytes > maxBytes) throw nodeFailed(`item ${position} alone takes more than max_bytes`);
    if (group.length >= maxItems || size + bytes > maxBytes) {
      yield like(input, group);
      [group, size] = [[], 1];
    }
    group.push(entry);
    size += bytes;
  }
  if (group.length > 0) yield like(input, group);
}
