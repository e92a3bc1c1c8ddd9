/** The `x_router` member of every reply. */
import { Written } from '../../base/json/write.ts';
import type { Job, RanFlow } from '../job.ts';
import type { CallTraceJson } from './call-trace.ts';
import {
  type FlowTrace,
  flowTrace,
  lastCallOf,
  type NodeTrace,
  orAbsent,
  SPAN,
  type TraceSpan,
  traceOf,
  wasEmulated,
} from './flow-trace.ts';

export type XRouter = ReturnType<typeof xRouter>;

export function xRouter(job: Job) {
  const { bill, innermost } = job;
  const call = lastCallOf(innermost);
  const offer = call?.offer;
  const { flow } = innermost;
  const isAlone = job.beside.length === 0 && job === innermost;
  return {
    provider: offer?.candidate.provider_id ?? null,
    model_family: offer?.candidate.model_family ?? null,
    served_model_id: offer?.target.model ?? null,
    emulated: (flow ? flow.run.nodes.some(wasEmulated) : offer?.target.emulated) || undefined,
    cost_usd: bill.cost,
    known_cost_usd: bill.known,
    estimated_cost_usd: bill.estimated,
    cache: call?.cache,
    cache_saved_usd: bill.saved || undefined,
    policy_fingerprint: call?.ranked?.policy.fingerprint ?? null,
    decision_trace: traceOf(innermost),
    middlewares: isAlone ? undefined : orAbsent([...besideOf(job, true), ...wrappersOf(job)].map(flowTrace)),
    further_flows: isAlone ? undefined : orAbsent(besideOf(job, false).map(flowTrace)),
  };
}

function besideOf({ beside }: Job, middlewares: boolean): RanFlow[] {
  return beside.flatMap(({ flow }) => (flow?.isMiddleware === middlewares ? flow : []));
}

function wrappersOf({ flow, wrapped }: Job): RanFlow[] {
  return flow && wrapped ? [flow, ...wrappersOf(wrapped)] : [];
}

/** What `JSON.stringify` would make of `xRouter(job)`, without writing again the traces that never change. */
export function writtenXRouter(job: Job): Written {
  const x = xRouter(job);
  const { decision_trace: trace, middlewares, further_flows: further } = x;
  if (!isFlowTrace(trace) && !middlewares && !further) return new Written(JSON.stringify(x));
  let text = opened({ ...x, decision_trace: undefined, middlewares: undefined, further_flows: undefined });
  text += `,"decision_trace":${isFlowTrace(trace) ? flowText(trace) : JSON.stringify(trace)}`;
  if (middlewares) text += `,"middlewares":${flowsText(middlewares)}`;
  if (further) text += `,"further_flows":${flowsText(further)}`;
  return new Written(`${text}}`);
}

const isFlowTrace = (trace: FlowTrace | CallTraceJson | undefined) => trace !== undefined && 'flow_nodes' in trace;

/** A non-empty object's text, without its closing brace. */
const opened = (value: object) => JSON.stringify(value).slice(0, -1);

const flowsText = (traces: readonly FlowTrace[]) => `[${traces.map(flowText)}]`;

function flowText(trace: FlowTrace): string {
  return `${opened({ ...trace, flow_nodes: undefined })},"flow_nodes":${nodesText(trace.flow_nodes)}}`;
}

/** Neighbours that never change are taken as one slice. */
function nodesText(nodes: readonly (NodeTrace & { [SPAN]?: TraceSpan })[]): string {
  let text = '';
  for (let at = 0; at < nodes.length; at++) {
    const first = nodes[at]?.[SPAN];
    while (first && nodes[at + 1]?.[SPAN]) at++;
    const last = nodes[at] as (typeof nodes)[number];
    text += (text && ',') + (first ? first.text.slice(first.start, last[SPAN]?.end) : nodeText(last));
  }
  return `[${text}]`;
}

function nodeText(node: NodeTrace): string {
  const inner = node.decision_trace;
  if (!isFlowTrace(inner)) return JSON.stringify(node);
  return `${opened({ ...node, decision_trace: undefined })},"decision_trace":${flowText(inner)}}`;
}
