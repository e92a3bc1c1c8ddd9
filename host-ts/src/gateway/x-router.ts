/** The `x_router` member of every reply. */
import type { Failure } from '../errors.ts';
import { billOf, type NodeRun } from '../flow/node-run.ts';
import type { RoutingOutcome } from '../flow/routing.ts';
import type { Ranking } from '../policy/types.ts';
import type { Offer, OfferPool } from '../router/offer.ts';
import type { CallTrace } from '../router/trace.ts';
import type { Job } from './job.ts';

const MAX_LISTED_OFFERS = 10;
const MAX_REASON_LENGTH = 200;

export type XRouter = ReturnType<typeof xRouter>;
export type NodeTrace = ReturnType<typeof nodeTrace>;

export function xRouter(job: Job) {
  const { bill, flow } = job;
  const call = job.call ?? (flow?.run.failed ?? flow?.run.nodes.findLast((run) => run.call?.offer))?.call;
  const offer = call?.offer;
  return {
    provider: offer?.candidate.provider_id ?? null,
    model_family: offer?.candidate.model_family ?? null,
    served_model_id: offer?.target.model ?? null,
    emulated: (flow ? flow.run.nodes.some(wasEmulated) : offer?.target.emulated) || undefined,
    cost_usd: bill.cost,
    known_cost_usd: bill.known,
    policy_fingerprint: call?.ranked?.policy.fingerprint ?? null,
    decision_trace: flow ? flowTrace(flow) : callTrace(call),
  };
}

function wasEmulated({ call, routing }: NodeRun): boolean | undefined {
  return call?.offer?.target.emulated || routing?.call.offer?.target.emulated;
}

function flowTrace({ program, run }: NonNullable<Job['flow']>) {
  return {
    flow_fingerprint: program.fingerprint,
    flow_identity: program.identity,
    failed_node: run.failed?.node.name,
    flow_nodes: run.nodes.slice(1, -1).map((node) => nodeTrace(node, run.nodes)),
  };
}

export function nodeTrace(run: NodeRun, all: readonly NodeRun[]) {
  const { node, status, call, routing, failure } = run;
  const { cost, usage } = billOf([run]);
  const ran = status !== 'not_run' && status !== 'running';
  return {
    node: node.name,
    label: node.label,
    kind: node.kind,
    inputs: node.inputs.map((input) => `n${input}`),
    status,
    cost_usd: cost,
    skipped: status === 'skipped' || undefined,
    fallback: status === 'fallback' ? 'input' : undefined,
    error: failure && errorTrace(failure),
    provider: call?.offer?.candidate.provider_id,
    served_model_id: call?.offer?.target.model,
    emulated: call?.offer?.target.emulated || undefined,
    tokens_in: usage?.input,
    tokens_out: usage?.output,
    start_ms: ran ? Math.round(run.startedAt - (all[0] as NodeRun).startedAt) : undefined,
    latency_ms: ran ? Math.round(run.finishedAt - run.startedAt) : undefined,
    routing: routing && routingTrace(routing),
    decision_trace: call && callTrace(call),
  };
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
