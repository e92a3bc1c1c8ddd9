/** The most that one run of a flow can call and cost, known before the first call. */

import { quote } from '../../base/errors.ts';
import { LIMITS } from '../../base/language.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { Job } from '../../gateway/job.ts';
import type { DecisionNode, LlmNode, PlanNode } from '../../ir/plan.ts';
import type { Program } from '../../ir/programs.ts';
import { roundedUsd } from '../../upstream/offers/cost.ts';
import { type Load, type Price, pricesFor, Unbounded } from './call-prices.ts';
import { callsWithin, type ForeseenCall } from './node-calls.ts';
import { decisionLoad, FRAME_BYTES, itemsOf, localSize, type Size, shownBytes, sum, writtenBytes } from './sizes.ts';

export const DEFAULT_INPUT_BYTES = 4096;
/** Twice what usual text has. */
const BYTES_PER_OUTPUT_TOKEN = 8;
/** For ten faults, or for what a policy choice is shown of the conversation. */
const REPAIR_BYTES = 8192;
const EXCERPT_BYTES = 16_384;
/** For the label and the probabilities of one answer, beside the question's own size. */
const ANSWER_BYTES = 1024;

export interface Ceiling {
  max_calls: number;
  input_bytes: number;
  max_cost_usd: number | null;
  /** Why the cost is null. */
  unbounded?: string;
}

interface Bound extends Size {
  usd: number;
}

/** `job` says whose rights apply, and `nameOf` what the author calls a node. */
export function ceilingOf(
  gateway: Gateway,
  program: Program,
  inputBytes: number,
  { job = new Job(), nameOf = (label: string) => label } = {},
): Ceiling {
  const callsOf = callsWithin(gateway.settings, program);
  const priceOf = pricesFor(gateway, job);
  const replyBytes = (prices: Price[]) =>
    BYTES_PER_OUTPUT_TOKEN * Math.max(0, ...prices.map(({ outputTokens }) => outputTokens));
  const tryAll = (calls: ForeseenCall[], load: Load) => calls.map((call) => priceOf(call, load));
  const total = (prices: Price[]) => sum(prices.map(({ usd }) => usd));

  function llm(node: LlmNode, calls: ForeseenCall[], inputs: Size[], runs: number): Bound {
    const schemaBytes = Buffer.byteLength(node.schema?.text ?? '');
    const each = writtenBytes(node) + 2 * schemaBytes + inputs.length * FRAME_BYTES;
    const bytes = shownBytes(node, inputs) + runs * (each + (node.context === 'inputs' ? 0 : inputBytes));
    const byChoice = new Map<string | undefined, number>();
    let reply = 0;
    for (const call of node.routing ? calls.slice(1) : calls) {
      const first = priceOf(call, { calls: runs, bytes, decides: false });
      const shown = runs * (replyBytes([first]) + REPAIR_BYTES);
      const repair = node.repairs ? priceOf(call, { calls: runs, bytes: bytes + shown, decides: false }).usd : 0;
      byChoice.set(call.choice, (byChoice.get(call.choice) ?? 0) + first.usd + (node.repairs ?? 0) * repair);
      reply = Math.max(reply, replyBytes([first]));
    }
    const routing = { calls: runs, bytes: runs * (each + EXCERPT_BYTES), decides: true };
    const usd = Math.max(...byChoice.values()) + total(tryAll(calls.slice(0, node.routing ? 1 : 0), routing));
    return { usd, bytes: runs * reply };
  }

  function decision(node: DecisionNode, calls: ForeseenCall[], inputs: Size[], runs: number): Bound {
    const { records, ...load } = decisionLoad(node, inputs, runs);
    const usd = total(tryAll(calls, { ...load, decides: true }));
    const answers = node.each ? records : runs * Object.keys(JSON.parse(node.questions ?? '{}')).length;
    return { usd, bytes: Math.min(load.bytes + answers * ANSWER_BYTES, runs * LIMITS.value_bytes), items: answers };
  }

  function map(node: PlanNode<'map'>, inputs: Size[], runs: number): Bound {
    const collection = inputs[0] as Size;
    const items = Math.min(itemsOf(collection), runs * node.max_items);
    const outer = inputs.map(({ bytes }) => ({ bytes: bytes * Math.min(items, node.max_items) }));
    const { usd, bytes } = flow(node.flow.nodes, { bytes: collection.bytes }, items, outer);
    const keyBytes = Math.min(collection.bytes, items * LIMITS.record_id_bytes) + items * FRAME_BYTES;
    return { usd, bytes: Math.min(bytes + keyBytes, runs * LIMITS.value_bytes), items };
  }

  function boundOf(node: PlanNode, nodes: readonly PlanNode[], inputs: Size[], runs: number): Bound {
    if (node.kind === 'map') return map(node, inputs, runs);
    const calls = callsOf(node, nodes);
    try {
      if (node.kind === 'llm') return llm(node, calls, inputs, runs);
      if (node.kind === 'decision') return decision(node, calls, inputs, runs);
      const size = localSize(node, inputs, runs, inputBytes);
      if (calls.length === 0) return { ...size, usd: 0 };
      const prices = tryAll(calls, { calls: runs, bytes: size.bytes, decides: node.kind === 'classify' });
      return { usd: total(prices), bytes: runs * replyBytes(prices) };
    } catch (error) {
      throw error instanceof Unbounded ? new Unbounded(`node ${quote(nameOf(node.label))}: ${error.message}`) : error;
    }
  }

  /** A branch costs as much as its dearest arm. */
  function flow(nodes: readonly PlanNode[], input: Size, runs: number, outer: Size[] = []): Bound {
    const sizes: Size[] = [];
    const spent = new Map<string, number>();
    for (const [index, node] of nodes.entries()) {
      const inputs = node.inputs.map((source) => sizes[source] as Size);
      const given = node.kind === 'input' && (node.outer === undefined ? input : (outer[node.outer] as Size));
      let { usd, ...size } = given ? { ...given, usd: 0 } : boundOf(node, nodes, inputs, runs);
      const arms = node.kind === 'branch' ? inputs.map((_, position) => spent.get(`${index},${position}`) ?? 0) : [];
      // Over many runs, one arm may get the large items and another the many small ones.
      usd += runs > 1 ? sum(arms) : Math.max(0, ...arms);
      if (node.on_error || ('skip_empty' in node && node.skip_empty)) {
        const first = inputs[0] as Size;
        size = { bytes: size.bytes + first.bytes, items: Math.max(itemsOf(size), itemsOf(first)) };
      }
      sizes.push(size);
      spent.set(`${node.arm ?? ''}`, (spent.get(`${node.arm ?? ''}`) ?? 0) + usd);
    }
    return { ...(sizes.at(-1) as Size), usd: spent.get('') ?? 0 };
  }

  const known = { max_calls: program.maxCalls, input_bytes: inputBytes };
  try {
    return { ...known, max_cost_usd: roundedUsd(flow(program.plan.nodes, { bytes: inputBytes }, 1).usd) };
  } catch (error) {
    if (!(error instanceof Unbounded)) throw error;
    return { ...known, max_cost_usd: null, unbounded: error.message };
  }
}
