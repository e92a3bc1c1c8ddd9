/** Arrays and objects alike, as lists of entries. */

import { nodeFailed } from '../../base/errors.ts';
import { JsonError } from '../../base/json/error.ts';
import type { Json } from '../../base/json/json.ts';
import { nestingOf } from '../../base/json/nesting.ts';
import { checkStrict, MAX_TYPED_BYTES, MAX_TYPED_DEPTH, toTypedValue } from '../../base/json/typed.ts';
import { toJson } from '../../base/json/write.ts';
import { itemsOf, membersOf } from './path.ts';

/** An array's keys are its positions, from "0". */
export type Entry = [key: string, value: Json];

export function entriesOf(value: Json): Entry[] {
  if (value.type === 'object') return [...membersOf(value)];
  if (value.type === 'array') return itemsOf(value).map((item, position) => [String(position), item]);
  throw nodeFailed(`input 1 must be an array or an object, not ${value.type}`);
}

export function boundedEntries(value: Json, maxItems: number): Entry[] {
  const entries = entriesOf(value);
  if (entries.length > maxItems)
    throw nodeFailed(`its input has ${entries.length} items, and max_items is ${maxItems}`);
  return entries;
}

/** Of the same kind as `model`, and ready to be written. */
export const like = (model: Json, entries: readonly Entry[]) =>
  model.type === 'array' ? entries.map(([, value]) => value) : new Map(entries);

export function refuseLarge(bytes: number): void {
  if (bytes > MAX_TYPED_BYTES) throw nodeFailed(`the result is larger than ${MAX_TYPED_BYTES} bytes`);
}

/** For a part of an input, which is too large only if `split` made that input. */
export function bounded(result: Json): Json {
  refuseLarge(result.size);
  return result;
}

/** Writes a result that may be larger or deeper than its parts, and holds it to the bounds of a typed value. */
export function typedResult(value: unknown, { anySize = false } = {}): Json {
  try {
    const json = toJson(value);
    if (!anySize) return toTypedValue(json);
    checkStrict(json, MAX_TYPED_DEPTH);
    return json;
  } catch (error) {
    throw error instanceof JsonError ? nodeFailed(`the result is no typed value: ${error.message}`) : error;
  }
}

/** The same for arrays and Maps of typed values, where only the size and the depth can be at fault. */
export function typedCollection(collection: unknown[] | Map<string, unknown>): Json {
  const result = toJson(collection);
  return result.size <= MAX_TYPED_BYTES && nestingOf(collection) <= MAX_TYPED_DEPTH ? result : typedResult(result);
}
