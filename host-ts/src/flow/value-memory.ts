import { Json } from '../base/json/json.ts';
import type { PlanNode } from '../ir/plan.ts';
import type { Value } from './values.ts';

// A run with its cancellation, and as an item its part of the trace.
const RUN_BYTES = 1024;
// A run's record of one node, with its part of the trace.
const NODE_BYTES = 640;
// The same for a node that may call a model, with its job, its attempts and what waits for them.
const CALLING_NODE_BYTES = 4 * 1024;
const CALLING_KINDS = new Set<PlanNode['kind']>(['llm', 'decision', 'model', 'classify']);
const VALUE_BYTES = 96;
// A text is often read as a JSON string too, and one character outside Latin-1 doubles a string.
const BYTES_PER_CHARACTER = 2;
const POINTER_BYTES = 8;

const knownRuns = new WeakMap<readonly PlanNode[], number>();

/** What a run keeps whatever its values are. Maps and routes multiply it. */
export function memoryOfRun(nodes: readonly PlanNode[]): number {
  let bytes = knownRuns.get(nodes);
  if (bytes === undefined) {
    bytes = nodes.reduce(
      (sum, { kind }) => sum + (CALLING_KINDS.has(kind) ? CALLING_NODE_BYTES : NODE_BYTES),
      RUN_BYTES,
    );
    knownRuns.set(nodes, bytes);
  }
  return bytes;
}

/** The memory that a run keeps for a node's result. `written` is what the node wrote as JSON to make it. */
export function memoryOf(value: Value, inputs: readonly Value[], written: number): number {
  if (inputs.includes(value)) return 0;
  if (value instanceof Json) {
    for (const input of inputs) if (input instanceof Json && input.bytes === value.bytes) return VALUE_BYTES;
    return VALUE_BYTES + value.size;
  }
  let bytes = VALUE_BYTES + written + BYTES_PER_CHARACTER * value.text.length;
  for (const port of value.ports?.values() ?? []) bytes += memoryOf(port, inputs, 0);
  return bytes + POINTER_BYTES * (value.request?.messages.length ?? 0);
}
