import { nodeFailed, quote } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { LIMITS } from '../../base/language.ts';
import type { DataOperation } from '../../ir/plan.ts';
import { bounded } from './collection.ts';
import { filtering, join, record, toList, toRecords } from './collection-operations.ts';
import { follow, membersOf } from './path.ts';
import { split } from './split.ts';
import { calculation, chosenIndex, comparison } from './value-operations.ts';

export const MAX_RECORDS = LIMITS.record_count;
export const MAX_ID_BYTES = LIMITS.record_id_bytes;

type Records = ReadonlyMap<string, Json>;
type Operation<Name> = Extract<DataOperation, { operation: Name }>;

// One value often feeds several nodes.
const knownRecords = new WeakMap<Json, Records>();

/** Inputs and result are typed values. Only the members that an operation reads are decoded. */
export function dataEvaluator(
  node: DataOperation,
  maxRecords: number = MAX_RECORDS,
): (inputs: readonly Json[]) => Json {
  switch (node.operation) {
    case 'project':
      return (inputs) => bounded(follow(inputs[0] as Json, node.path, 'the input'));
    case 'split':
      return (inputs) => split(node, inputs[0] as Json);
    case 'join':
      return (inputs) => join(node, inputs);
    case 'filter':
      return filtering(node);
    case 'record':
      return (inputs) => record(node, inputs);
    case 'to_records':
      return (inputs) => toRecords(node, inputs[0] as Json);
    case 'to_list':
      return (inputs) => toList(node, inputs[0] as Json);
    case 'compare':
      return comparison(node);
    case 'choose':
      return (inputs) => inputs[chosenIndex(inputs[0] as Json)] as Json;
    case 'math':
      return calculation(node);
    default:
      return (inputs) => {
        const maps = inputs.map((input, index) => recordsOf(input, index, maxRecords));
        const result = combine(node, maps as [Records, ...Records[]]);
        if (result.size > maxRecords) throw nodeFailed(`the result has more than ${maxRecords} records`);
        return fromRecords(result);
      };
  }
}

function combine(node: Operation<'select' | 'overlay' | 'union'>, inputs: [Records, ...Records[]]): Records {
  const [first, second, third] = inputs;
  if (node.operation === 'union') return union(inputs);
  if (node.operation === 'select') return select(node, first, second as Records);
  return overlay(node, first, second as Records, third);
}

function select({ field, equals }: Operation<'select'>, records: Records, answers: Records): Records {
  return new Map([...records].filter(([id]) => answers.get(id)?.get(field)?.is(equals)));
}

function overlay(options: Operation<'overlay'>, base: Records, replacements: Records, removals?: Records): Records {
  const result = new Map(base);
  const originalOf = (id: string, role: string) => {
    const original = base.get(id);
    if (!original) throw nodeFailed(`the ${role} name ${quote(id)}, which the base lacks`);
    return original;
  };
  for (const [id, replacement] of replacements) {
    if (accepts(options, originalOf(id, 'replacements'), replacement)) result.set(id, replacement);
  }
  for (const id of removals?.keys() ?? []) {
    originalOf(id, 'removals');
    result.delete(id);
  }
  return result;
}

function accepts(options: Operation<'overlay'>, original: Json, replacement: Json): boolean {
  const { min_string_bytes: min, max_string_bytes: max, only_shrink: onlyShrink } = options;
  if (min === undefined && max === undefined && !onlyShrink) return true;
  const length = replacement.stringBytes();
  if (replacement.type !== 'string' || length < (min ?? 0) || length > (max ?? Infinity)) return false;
  return !onlyShrink || (original.type === 'string' && length < original.stringBytes());
}

function union(inputs: readonly Records[]): Records {
  const result = new Map<string, Json>();
  for (const records of inputs) {
    for (const [id, record] of records) {
      if (result.has(id)) throw nodeFailed(`the ID ${quote(id)} is in two inputs`);
      result.set(id, record);
    }
  }
  return result;
}

function recordsOf(value: Json, index: number, maxRecords: number): Records {
  const known = knownRecords.get(value);
  if (known && known.size <= maxRecords) return known;
  const fault = (problem: string) => nodeFailed(`input ${index + 1} is not a record map: ${problem}`);
  if (value.type !== 'object') throw fault(`its type is ${value.type}`);
  const records = membersOf(value);
  if (records.size > maxRecords) throw fault(`it has more than ${maxRecords} members`);
  for (const id of records.keys()) {
    if (id === '' || Buffer.byteLength(id) > MAX_ID_BYTES)
      throw fault(`the ID ${quote(id)} must have 1 to ${MAX_ID_BYTES} bytes`);
  }
  knownRecords.set(value, records);
  return records;
}

function fromRecords(records: Records): Json {
  const result = bounded(toJson(records));
  knownRecords.set(result, records);
  return result;
}
