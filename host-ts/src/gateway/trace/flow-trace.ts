/** What a reply tells of a flow, node by node. */

import { billOf, type ItemRun, type NodeRun, type NodeStatus } from '../../flow/node-run.ts';
import type { PolicyChoice } from '../../flow/nodes/policy-choice.ts';
import type { Forwarding } from '../../flow/routing-effects.ts';
import type { FlowPlan } from '../../ir/plan.ts';
import { isEnd } from '../../ir/plan-walk.ts';
import type { CallTrace } from '../../upstream/router/call-trace.ts';
import type { Job, RanFlow } from '../job.ts';
import { type CallTraceJson, callTrace, errorTrace } from './call-trace.ts';

export interface NodeTrace {
  node: string;
  label: string;
  kind: string;
  inputs: string[];
  status: NodeStatus;
  cost_usd: number | null;
  skipped?: true;
  /** Of a node with `once`: it gave the answer of an earlier turn. */
  remembered?: true;
  fallback?: 'input';
  error?: ReturnType<typeof errorTrace>;
  provider?: string;
  served_model_id?: string;
  emulated?: boolean;
  tokens_in?: number;
  tokens_out?: number;
  start_ms?: number;
  latency_ms?: number;
  routing?: ReturnType<typeof policyChoiceTrace>;
  /** Of a node that names its models: the name that it tried last, and those before. */
  target?: string;
  failed_targets?: {
    target?: string;
    error?: NodeTrace['error'];
    cost_usd: number | null;
    decision_trace?: NodeTrace['decision_trace'];
  }[];
  decision_trace?: FlowTrace | CallTraceJson;
  /** Of a map, or a decision with `each`: the items or batches that started. */
  items?: ItemTrace[];
}

export interface ItemTrace {
  /** Its key, or its position from "0". */
  item: string;
  status: NodeStatus;
  cost_usd: number | null;
  error?: NodeTrace['error'];
  flow_nodes: NodeTrace[];
}

export interface FlowTrace {
  route: string | undefined;
  flow_fingerprint: string;
  flow_identity: string;
  failed_node: string | undefined;
  flow_nodes: NodeTrace[];
}

/** Under this key, a trace that never changes has its place in the JSON text of all its plan's such traces. */
export const SPAN = Symbol('span');

export interface TraceSpan {
  text: string;
  start: number;
  end: number;
}

const knownPlainTraces = new WeakMap<FlowPlan, NodeTrace[]>();

export const orAbsent = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);

/** The call that answered, or failed, last. */
export function lastCallOf({ call, flow }: Job): CallTrace | undefined {
  const run = flow && (flow.run.failed ?? flow.run.nodes.findLast((each) => callOfNode(each)?.offer));
  return call ?? (run && callOfNode(run));
}

function callOfNode({ call, forwardings, items }: NodeRun): CallTrace | undefined {
  if (items) {
    const runs = items.flatMap(({ nodes }) => nodes);
    const run = runs.find(({ status }) => status === 'failed') ?? runs.findLast((each) => callOfNode(each)?.offer);
    return run && callOfNode(run);
  }
  const work = forwardings?.at(-1)?.work;
  return call ?? (work && lastCallOf(work as Job));
}

export function wasEmulated(run: NodeRun): boolean {
  if (!hasCalled(run)) return false;
  if (run.items) return run.items.some(({ nodes }) => nodes.some(wasEmulated));
  return Boolean(callOfNode(run)?.offer?.target.emulated || run.policyChoice?.call.offer?.target.emulated);
}

export function traceOf({ flow, call }: Job): FlowTrace | CallTraceJson {
  return flow ? flowTrace(flow) : callTrace(call);
}

export function flowTrace({ program, run, name, isMiddleware }: RanFlow): FlowTrace {
  const { nodes } = run;
  return {
    route: name,
    flow_fingerprint: program.fingerprint,
    flow_identity: program.identity,
    failed_node: run.failed?.node.name,
    flow_nodes: plainTracesOf(program.plan).map((plain, at) => {
      const node = nodes[at + 1] as NodeRun;
      return node.status === 'ok' && !hasCalled(node) && !node.isRemembered
        ? plain
        : nodeTrace(node, nodes, isMiddleware);
    }),
  };
}

const hasCalled = ({ call, policyChoice, forwardings, items }: NodeRun) =>
  Boolean(call ?? policyChoice ?? forwardings ?? items);

const nameOf = (index: number) => `n${index}`;

/** A node that calls nobody has the same trace in every run in which it succeeds, so that is made and written once. */
function plainTracesOf(plan: FlowPlan): NodeTrace[] {
  let traces = knownPlainTraces.get(plan);
  if (!traces) {
    traces = plan.nodes.slice(1, -1).map(({ name, label, kind, inputs }): NodeTrace => {
      return { node: name, label, kind, inputs: inputs.map(nameOf), status: 'ok', cost_usd: 0 };
    });
    const text = JSON.stringify(traces);
    let end = 0;
    for (const trace of traces) {
      const start = end + 1;
      end = start + JSON.stringify(trace).length;
      Object.freeze(trace.inputs);
      Object.freeze(Object.defineProperty(trace, SPAN, { value: { text, start, end } }));
    }
    knownPlainTraces.set(plan, traces);
  }
  return traces;
}

export function nodeTrace(run: NodeRun, all: readonly NodeRun[], inMiddleware = false): NodeTrace {
  const { node, status, call, policyChoice, forwardings, failure } = run;
  const called = hasCalled(run);
  const { cost, usage } = billOf([run]);
  const offer = callOfNode(run)?.offer;
  const lastTry = forwardings?.at(-1);
  return {
    node: node.name,
    label: node.label,
    kind: node.kind,
    inputs: node.inputs.map(nameOf),
    status,
    cost_usd: cost,
    skipped: status === 'skipped' || undefined,
    remembered: run.isRemembered || undefined,
    fallback: status === 'fallback' ? 'input' : undefined,
    error: failure && errorTrace(failure),
    provider: offer?.candidate.provider_id,
    served_model_id: offer?.target.model,
    emulated: offer?.target.emulated || undefined,
    tokens_in: usage?.input,
    tokens_out: usage?.output,
    start_ms: called ? Math.round(run.startedAt - (all[0] as NodeRun).startedAt) : undefined,
    latency_ms: called && status !== 'running' ? Math.round(run.finishedAt - run.startedAt) : undefined,
    routing: policyChoice && policyChoiceTrace(policyChoice),
    target: lastTry?.model,
    failed_targets: forwardings && orAbsent(forwardings.slice(0, -1).map((each) => failedTrace(each, inMiddleware))),
    decision_trace: call ? callTrace(call) : lastTry && forwardingTrace(lastTry, inMiddleware),
    items: run.items?.map((item) => itemTrace(item, all, inMiddleware)),
  };
}

/** Times count from the start of the whole flow, whose nodes are `all`. */
function itemTrace(
  { key, status, failure, nodes }: ItemRun,
  all: readonly NodeRun[],
  inMiddleware: boolean,
): ItemTrace {
  return {
    item: key,
    status,
    cost_usd: billOf(nodes).cost,
    error: failure && errorTrace(failure),
    flow_nodes: nodes.filter(({ node }) => !isEnd(node)).map((run) => nodeTrace(run, all, inMiddleware)),
  };
}

function failedTrace(forwarding: Forwarding, inMiddleware: boolean) {
  const { model, failure, work } = forwarding;
  return {
    target: model,
    error: failure && errorTrace(failure),
    cost_usd: work ? work.bill.cost : 0,
    decision_trace: forwardingTrace(forwarding, inMiddleware),
  };
}

/** What a middleware passed the request on to is the reply's own trace. */
function forwardingTrace({ model, work }: Forwarding, inMiddleware: boolean) {
  return work && !(inMiddleware && model === undefined) ? traceOf(work as Job) : undefined;
}

function policyChoiceTrace({ call, choice, confidence, fallback, failure }: PolicyChoice) {
  return {
    choice,
    confidence,
    fallback,
    error: failure && errorTrace(failure),
    provider: call.offer?.candidate.provider_id,
    emulated: call.offer?.target.emulated || undefined,
    cost_usd: call.bill.cost,
    decision_trace: callTrace(call),
  };
}
