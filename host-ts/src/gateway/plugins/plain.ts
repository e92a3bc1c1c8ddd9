/** Between JSON spans and ordinary JavaScript values. */
import { createRequire } from 'node:module';
import type JsonBigint from 'json-bigint';
import { Failure } from '../../base/errors.ts';
import { Json, MAX_NESTING } from '../../base/json/json.ts';
import { spend } from '../../base/json/work.ts';
import { toJson } from '../../base/json/write.ts';
import type { Plain, PlainObject } from './define.ts';

const STEPS_PER_PLAIN_VALUE = 40;

let bigParser: ReturnType<typeof JsonBigint> | undefined;

export function toPlain(json: Json): Plain {
  const plain = json.decode() as Plain;
  // json-bigint is many times slower.
  if (!mayBeRounded(plain, 0)) return plain;
  bigParser ??= (createRequire(import.meta.url)('json-bigint') as typeof JsonBigint)({
    protoAction: 'preserve',
    constructorAction: 'preserve',
  });
  return bigParser.parse(json.text(), revive);
}

/** Also refuses what is too deep for code that calls itself, as a plugin's may. */
function mayBeRounded(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth === MAX_NESTING) {
    const message = `the request is nested deeper than the ${MAX_NESTING} levels that a plugin may be given`;
    throw new Failure('invalid_request', message, { limit: 'nesting', isFinal: true });
  }
  const inner: unknown[] = Array.isArray(value) ? value : Object.values(value);
  spend(STEPS_PER_PLAIN_VALUE * inner.length);
  let found = false;
  for (const each of inner) found = mayBeRounded(each, depth + 1) || found;
  return found;
}

/** It shares the strings, so it is far quicker to make and to compare than a second reading. */
export function copyOf<Value extends Plain | undefined>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  const copy: PlainObject = { ...value };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key]);
  return copy as Value;
}

/** json-bigint gives objects without a prototype, and a BigNumber for every long number. */
function revive(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (Object.getPrototypeOf(value) === null) return { ...value };
  const long = value as { isInteger(): boolean; toFixed(): string };
  const number = Number(long);
  return long.isInteger() && !Number.isSafeInteger(number) ? BigInt(long.toFixed()) : number;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Whether `value` would be written as `plain` is, which is far quicker to tell than to write. */
export function isWrittenAs(value: unknown, plain: Plain | undefined): boolean {
  if (typeof plain !== 'object' || plain === null) return value === plain;
  if (Array.isArray(plain))
    return (
      Array.isArray(value) && value.length === plain.length && plain.every((item, at) => isWrittenAs(value[at], item))
    );
  if (!isPlainObject(value)) return false;
  const keys = Object.keys(plain);
  let at = 0;
  for (const key of Object.keys(value))
    if (value[key] !== undefined && !(key === keys[at++] && isWrittenAs(value[key], plain[key]))) return false;
  return at === keys.length;
}

/** Throws at whatever JSON cannot hold, where `JSON.stringify` would write null or `{}`. */
export function fromPlain(value: unknown): Json {
  return toJson(writable(value));
}

function writable(value: unknown): unknown {
  if (typeof value === 'bigint') return new Json(Buffer.from(String(value)));
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, writable);
  if (isPlainObject(value)) return new Map(definedEntries(value).map(([key, member]) => [key, writable(member)]));
  throw new TypeError(`${typeof value === 'number' ? value : Object.prototype.toString.call(value)} is not JSON`);
}

export function definedEntries(object: Record<string, unknown>): [string, unknown][] {
  return Object.entries(object).filter(([, member]) => member !== undefined);
}
