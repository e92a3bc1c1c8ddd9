/** The `x_router` member of every reply. */
import type { PlanNode } from '../core/types.ts';
import type { Failure } from '../errors.ts';
import { billOf, type NodeRun, type NodeStatus } from '../flow/node-run.ts';
import type { RoutingOutcome } from '../flow/routing.ts';
import type { Forwarding } from '../flow/routing-effects.ts';
import type { Ranking } from '../policy/types.ts';
import type { Offer, OfferPool } from '../router/offer.ts';
import type { CallTrace } from '../router/trace.ts';
import type { Job, RanFlow } from './job.ts';

const MAX_LISTED_OFFERS = 10;
const MAX_REASON_LENGTH = 200;

export type XRouter = ReturnType<typeof xRouter>;

export interface NodeTrace {
  node: string;
  label: string;
  kind: string;
  inputs: string[];
  status: NodeStatus;
  cost_usd: number | null;
  skipped?: true;
  fallback?: 'input';
  error?: ReturnType<typeof errorTrace>;
  provider?: string;
  served_model_id?: string;
  emulated?: boolean;
  tokens_in?: number;
  tokens_out?: number;
  start_ms?: number;
  latency_ms?: number;
  routing?: ReturnType<typeof routingTrace>;
  /** Of a `model` or `classify` node: the name that it tried last, and those before. */
  target?: string;
  failed_targets?: {
    target?: string;
    error?: NodeTrace['error'];
    cost_usd: number | null;
    decision_trace?: NodeTrace['decision_trace'];
  }[];
  decision_trace?: FlowTrace | CallTraceJson;
}

type CallTraceJson = ReturnType<typeof callTrace>;

export interface FlowTrace {
  route: string | undefined;
  flow_fingerprint: string;
  flow_identity: string;
  failed_node: string | undefined;
  flow_nodes: NodeTrace[];
}

export function xRouter(job: Job) {
  const { bill, innermost } = job;
  const call = lastCallOf(innermost);
  const offer = call?.offer;
  const { flow } = innermost;
  return {
    provider: offer?.candidate.provider_id ?? null,
    model_family: offer?.candidate.model_family ?? null,
    served_model_id: offer?.target.model ?? null,
    emulated: (flow ? flow.run.nodes.some(wasEmulated) : offer?.target.emulated) || undefined,
    cost_usd: bill.cost,
    known_cost_usd: bill.known,
    policy_fingerprint: call?.ranked?.policy.fingerprint ?? null,
    decision_trace: traceOf(innermost),
    middlewares: orAbsent([...besideOf(job, true), ...wrappersOf(job)].map(flowTrace)),
    further_flows: orAbsent(besideOf(job, false).map(flowTrace)),
  };
}

const orAbsent = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);

function besideOf({ beside }: Job, middlewares: boolean): RanFlow[] {
  return beside.flatMap(({ flow }) => (flow?.isMiddleware === middlewares ? flow : []));
}

function wrappersOf({ flow, wrapped }: Job): RanFlow[] {
  return flow && wrapped ? [flow, ...wrappersOf(wrapped)] : [];
}

/** The call that answered, or failed, last. */
export function lastCallOf({ call, flow }: Job): CallTrace | undefined {
  const run = flow && (flow.run.failed ?? flow.run.nodes.findLast((each) => callOfNode(each)?.offer));
  return call ?? (run && callOfNode(run));
}

function callOfNode({ call, forwardings }: NodeRun): CallTrace | undefined {
  const work = forwardings?.at(-1)?.work;
  return call ?? (work && lastCallOf(work as Job));
}

function wasEmulated(run: NodeRun): boolean | undefined {
  return callOfNode(run)?.offer?.target.emulated || run.routing?.call.offer?.target.emulated;
}

function traceOf({ flow, call }: Job): FlowTrace | CallTraceJson {
  return flow ? flowTrace(flow) : callTrace(call);
}

function flowTrace({ program, run, name, isMiddleware }: RanFlow): FlowTrace {
  return {
    route: name,
    flow_fingerprint: program.fingerprint,
    flow_identity: program.identity,
    failed_node: run.failed?.node.name,
    flow_nodes: run.nodes.slice(1, -1).map((node) => nodeTrace(node, run.nodes, isMiddleware)),
  };
}

const plainTraces = new WeakMap<PlanNode, NodeTrace>();
const plainTexts = new WeakMap<NodeTrace, string>();

/** A node that calls nobody has the same trace in every run in which it succeeds, so that is written once. */
function plainTraceOf(node: PlanNode): NodeTrace {
  let trace = plainTraces.get(node);
  if (!trace) {
    const inputs = node.inputs.map((input) => `n${input}`);
    trace = Object.freeze({ node: node.name, label: node.label, kind: node.kind, inputs, status: 'ok', cost_usd: 0 });
    plainTraces.set(node, trace);
    plainTexts.set(trace, JSON.stringify(trace));
  }
  return trace;
}

/** What `JSON.stringify` would give, but for the order of members. */
export function xRouterText(x: XRouter): string {
  const trace = x.decision_trace;
  if (!('flow_nodes' in trace)) return JSON.stringify(x);
  const nodes = trace.flow_nodes.map((node) => plainTexts.get(node) ?? JSON.stringify(node)).join();
  const opened = (value: object) => JSON.stringify(value).slice(0, -1);
  return `${opened({ ...x, decision_trace: undefined })},"decision_trace":${opened({ ...trace, flow_nodes: undefined })},"flow_nodes":[${nodes}]}}`;
}

export function nodeTrace(run: NodeRun, all: readonly NodeRun[], inMiddleware = false): NodeTrace {
  const { node, status, call, routing, forwardings, failure } = run;
  const plain = plainTraceOf(node);
  if (status === 'ok' && !call && !routing && !forwardings) return plain;
  const trace: NodeTrace = {
    node: node.name,
    label: node.label,
    kind: node.kind,
    inputs: plain.inputs,
    status,
    cost_usd: 0,
  };
  if (status === 'skipped') trace.skipped = true;
  if (status === 'fallback') trace.fallback = 'input';
  if (failure) trace.error = errorTrace(failure);
  if (!call && !routing && !forwardings) return trace;

  const { cost, usage } = billOf([run]);
  const offer = callOfNode(run)?.offer;
  // What a middleware passed the request on to is the reply's own trace.
  const detail = ({ model, work }: Forwarding) =>
    work && !(inMiddleware && model === undefined) ? traceOf(work as Job) : undefined;
  const lastTry = forwardings?.at(-1);
  return Object.assign(trace, {
    cost_usd: cost,
    provider: offer?.candidate.provider_id,
    served_model_id: offer?.target.model,
    emulated: offer?.target.emulated || undefined,
    tokens_in: usage?.input,
    tokens_out: usage?.output,
    start_ms: Math.round(run.startedAt - (all[0] as NodeRun).startedAt),
    latency_ms: status === 'running' ? undefined : Math.round(run.finishedAt - run.startedAt),
    routing: routing && routingTrace(routing),
    target: lastTry?.model,
    failed_targets: orAbsent(
      (forwardings ?? []).slice(0, -1).map((each) => ({
        target: each.model,
        error: each.failure && errorTrace(each.failure),
        cost_usd: each.work ? each.work.bill.cost : 0,
        decision_trace: detail(each),
      })),
    ),
    decision_trace: call ? callTrace(call) : lastTry && detail(lastTry),
  });
}

function routingTrace({ call, choice, confidence, fallback, failure }: RoutingOutcome) {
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

function callTrace(call: CallTrace | undefined) {
  const { ranked, rejected } = call?.ranked
    ? rankingTrace(call.ranked.pool, call.ranked.ranking)
    : { ranked: [], rejected: [] };
  return {
    seed: call?.ranked?.seed,
    ranked,
    rejected,
    decision_path: (call?.attempts ?? []).map(({ offer, latencyMs, cost, failure, action }) => ({
      provider: offer.candidate.provider_id,
      model_family: offer.candidate.model_family,
      served_model_id: offer.target.model,
      emulated: offer.target.emulated || undefined,
      replay: offer.target.provider.replay || undefined,
      latency_ms: Math.round(latencyMs),
      cost_usd: cost,
      error: failure && errorTrace(failure),
      action,
    })),
  };
}

export function rankingTrace({ offers }: OfferPool, { ordered, rejected }: Ranking, limit = MAX_LISTED_OFFERS) {
  return {
    ranked: ordered.slice(0, limit).map(({ index, score }) => {
      const { provider_id: provider, model_family } = (offers[index] as Offer).candidate;
      return { provider, model_family, score: Number.isFinite(score) ? score : score > 0 ? 'inf' : '-inf' };
    }),
    rejected: rejected.slice(0, limit).map(({ index, reason }) => {
      const { provider_id: provider, model_family } = (offers[index] as Offer).candidate;
      return { provider, model_family, reason: reason.slice(0, MAX_REASON_LENGTH) };
    }),
  };
}

function errorTrace({ code, message, details }: Failure) {
  return { code, message, status: details.providerStatus };
}
