import { LIMITS } from '../language.ts';
import { Compactor } from './compactor.ts';
import { Json } from './json.ts';

export const MAX_TYPED_BYTES = LIMITS.value_bytes;
export const MAX_TYPED_DEPTH = LIMITS.value_depth;

const TYPED = { bytes: MAX_TYPED_BYTES, depth: MAX_TYPED_DEPTH };

/** The compact form of a typed value. Throws a `JsonError` that points at whatever keeps `json` from being one. */
export function toTypedValue(json: Json): Json {
  return new Compactor(json, TYPED).run();
}

/** Throws a `JsonError` at a repeated key, a lone surrogate, an infinite number or deep nesting, whatever the size. */
export function checkStrict(json: Json, maxDepth: number): void {
  new Compactor(json, { bytes: json.size, depth: maxDepth }).run();
}

export function parseTypedValue(text: string): Json {
  return toTypedValue(Json.parse(text, MAX_TYPED_DEPTH));
}
