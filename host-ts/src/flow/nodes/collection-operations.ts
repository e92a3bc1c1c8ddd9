/** The data operations that join, filter and reshape collections. */

import { nodeFailed, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { LIMITS } from '../../base/language.ts';
import type { DataOperation } from '../../ir/plan.ts';
import { bounded, entriesOf, like, refuseLarge, typedCollection } from './collection.ts';
import { find, itemsOf, membersOf } from './path.ts';
import { relates } from './value-operations.ts';

const sizeOf = (values: readonly Json[]) => values.reduce((sum, { size }) => sum + size, 0);

export function join({ separator }: DataOperation<'join'>, inputs: readonly Json[]): Json {
  const pieces = inputs.length > 1 ? inputs : entriesOf(inputs[0] as Json).map(([, piece]) => piece);
  if (separator !== undefined) return joinedText(pieces, separator);
  const type = pieces[0]?.type ?? 'array';
  if (pieces.some((piece) => piece.type !== type) || !['string', 'array', 'object'].includes(type))
    throw nodeFailed('without a separator, the pieces must be all texts, all arrays or all objects');
  if (type === 'string') return joinedText(pieces, '');
  refuseLarge(sizeOf(pieces) - 2 * pieces.length);
  if (type === 'array') return typedCollection(pieces.flatMap((piece) => piece.items()));
  const members = new Map<string, Json>();
  for (const [key, value] of pieces.flatMap((piece) => [...piece.members()])) {
    if (members.has(key)) throw nodeFailed(`${quote(key)} is in two pieces`);
    members.set(key, value);
  }
  return typedCollection(members);
}

function joinedText(pieces: readonly Json[], separator: string): Json {
  refuseLarge(sizeOf(pieces) - 2 * pieces.length + separator.length * (pieces.length - 1));
  const text = toJson(pieces.map((piece) => piece.string() ?? piece.text()).join(separator));
  refuseLarge(text.size);
  return text;
}

/** Numbers are equal by value, but from 2^53 up only when they are spelt alike, so that long IDs stay apart. */
function equal(a: Json, b: Json): boolean {
  const [x, y] = [a.number(), b.number()];
  if (x !== undefined && y !== undefined && Math.abs(x) < 2 ** 53) return x === y;
  return a.size === b.size && a.raw().equals(b.raw());
}

function testOf({ value, op = value === undefined ? undefined : 'eq' }: DataOperation<'filter'>) {
  const wanted = new Json(Buffer.from(value ?? 'null'));
  const text = wanted.string();
  return (found: Json | undefined): boolean => {
    if (!found) return op === 'ne';
    switch (op) {
      case undefined:
        return Boolean(found.boolean() ?? found.number());
      case 'exists':
        return found.type !== 'null';
      case 'contains':
        if (found.type === 'string') return text !== undefined && (found.string() as string).includes(text);
        return found.items().some((item) => equal(item, wanted));
      case 'eq':
      case 'ne':
        return equal(found, wanted) === (op === 'eq');
      default:
        return found.type === 'number' && relates(found.number() as number, op, wanted.number() as number);
    }
  };
}

export function filtering(options: DataOperation<'filter'>): (inputs: readonly Json[]) => Json {
  const passes = testOf(options);
  return (inputs) => {
    const [items, tests] = [inputs[0] as Json, inputs.at(-1) as Json];
    const entries = entriesOf(items);
    if (tests.type !== items.type)
      throw nodeFailed(`input 2 must be an ${items.type} as input 1 is, not ${tests.type}`);
    const kept = entries.filter(([key], position) => {
      const tested = tests.type === 'array' ? itemsOf(tests)[position] : membersOf(tests).get(key);
      return tested !== undefined && passes(find(tested, options.path ?? []));
    });
    return bounded(toJson(like(items, kept)));
  };
}

export function record({ keys }: DataOperation<'record'>, inputs: readonly Json[]): Json {
  refuseLarge(sizeOf(inputs));
  return typedCollection(new Map(keys.map((key, position) => [key, inputs[position]])));
}

export function toRecords({ id: name }: DataOperation<'to_records'>, list: Json): Json {
  if (list.type !== 'array') throw nodeFailed(`input 1 must be an array, not ${list.type}`);
  const records = new Map<string, Json>();
  for (const [position, item] of entriesOf(list)) {
    const given = name === undefined ? undefined : item.get(name);
    const id = name === undefined ? position : given?.type === 'number' ? given.text() : given?.string();
    if (!id || Buffer.byteLength(id) > LIMITS.record_id_bytes)
      throw nodeFailed(`item ${position} has no ID of 1 to ${LIMITS.record_id_bytes} bytes`);
    if (records.has(id)) throw nodeFailed(`two items have the ID ${quote(id)}`);
    records.set(id, item);
  }
  return typedCollection(records);
}

export function toList({ id: name }: DataOperation<'to_list'>, records: Json): Json {
  if (records.type !== 'object') throw nodeFailed(`input 1 must be an object, not ${records.type}`);
  const items = entriesOf(records).map(([id, value]) => {
    if (name === undefined) return value;
    const members = value.type === 'object' ? value.members() : [['value', value] as const];
    // The ID stands first, and beats a member of its name.
    return new Map<string, unknown>([[name, id], ...members, [name, id]]);
  });
  return typedCollection(items);
}
