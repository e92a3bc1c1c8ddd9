import { extended } from '../../base/extended.ts';
import type { Json } from '../../base/json/json.ts';
import type { Effects, NodeCall, Role, Turn } from '../../flow/effects.ts';
import type { Forwarding, RoutingEffects } from '../../flow/routing-effects.ts';
import { misfits } from '../../flow/schema/misfits.ts';
import type { Generation } from '../../flow/values.ts';
import type { LlmNode } from '../../ir/plan.ts';
import { givesJson } from '../../ir/plan-walk.ts';
import type { Policy, Predicate } from '../../ir/policy/types.ts';
import type { CallSite } from '../../upstream/calls/interceptor.ts';
import type { ModelCalls } from '../../upstream/calls/model-calls.ts';
import { OfferPool } from '../../upstream/offers/offer.ts';
import { CallTrace } from '../../upstream/router/call-trace.ts';
import type { CallKind, DecisionRequest } from '../../wire/adapter.ts';
import { messageText, param } from '../../wire/chat/request.ts';
import { handedDown } from '../access/rights.ts';
import type { Job } from '../job.ts';
import { chooseOffers } from '../model-names.ts';
import type { FlowCall } from './flow-call.ts';
import { generationOf } from './flow-io.ts';
import { decideByName } from './named-calls.ts';
import { NodeRequests } from './node-request.ts';
import { expandName } from './routes.ts';
import { GatewayRouting, watched } from './routing-effects.ts';
import { SendWindow } from './send-window.ts';
import type { Serving } from './serving.ts';

const JSON_CAPABLE: Predicate = [
  {
    encoding: '(has_cap "supports_json_mode")',
    test: ({ capabilities }) => (capabilities?.supports_json_mode ? undefined : 'missing_capability:json_mode'),
  },
];

export const policyFor = (node: LlmNode, policy: Policy) =>
  node.output_format && !node.schema ? policy.within(JSON_CAPABLE) : policy;

const offerOf = (record: NodeCall['record']) =>
  (record instanceof CallTrace ? record : (record.work as Job).innermost.call)?.offer;

/** What `llm` and `decision` nodes share. A flow that only forwards needs none of it. */
interface Means {
  calls: ModelCalls;
  requests: NodeRequests;
  window: SendWindow;
}

/** Serves a flow's model calls from real offers. */
export class FlowEffects implements Effects {
  readonly routing: RoutingEffects;
  private readonly gateway: Serving;
  private readonly flow: FlowCall;
  private readonly job: Job;
  private knownMeans: Means | undefined;

  constructor(gateway: Serving, flow: FlowCall, job: Job) {
    this.routing = new GatewayRouting(gateway, flow, job);
    this.gateway = gateway;
    this.flow = flow;
    this.job = job;
  }

  async generate(call: NodeCall<LlmNode>, prompt: string, role: Role): Promise<Generation> {
    const { node, record, repair } = call;
    // What has been streamed can be neither checked nor taken back.
    const sink = role === 'answer' && !givesJson(node) && !node.on_error ? this.flow.sink : undefined;
    const { calls, requests, window } = this.means;
    const author = repair && offerOf(repair.of);
    const adjust = (site: CallSite) => {
      const own = this.withOwnPolicy(site, call);
      const same = author && own.pool.offers.find(({ candidate }) => candidate === author.candidate);
      const { schema } = node;
      const accepts = schema && ((value: Json) => misfits(schema, value).length === 0);
      const pool = same ? new OfferPool([same]) : own.pool;
      return extended(own, { pool, policy: policyFor(node, own.policy), accepts });
    };
    const reply = await window.within(requests.weigh(node, prompt), call.cancellation, () => {
      const request = requests.build(node, prompt, role, repair);
      if (record instanceof CallTrace)
        return calls.chat(adjust(this.siteOf(call, record, 'chat')), request, requests.sendsImage(node), sink);
      const chat = { model: record.model ?? '', request, refusesRoutes: true, adjust };
      return this.gateway.serveChat(chat, this.jobFor(record), sink && watched(sink, record));
    });
    return generationOf(reply);
  }

  async decide(call: NodeCall, request: DecisionRequest): Promise<Json> {
    const { record } = call;
    const adjust = (site: CallSite) => this.withOwnPolicy(site, call);
    if (record instanceof CallTrace)
      return this.means.calls.decide(adjust(this.siteOf(call, record, 'decisions')), request);
    const job = this.jobFor(record);
    const model = expandName(this.gateway.settings, job, this.flow.request, record.model ?? '');
    return decideByName(this.gateway, model, request, adjust, job);
  }

  recentTurns(count: number): Turn[] {
    return this.flow.request.messages
      .slice(-count)
      .map((message) => ({ role: message.get('role')?.string()?.slice(0, 20) ?? '', text: messageText(message) }));
  }

  private get means(): Means {
    const { gateway, flow, job } = this;
    this.knownMeans ??= {
      calls: gateway.calls.of(job, param(flow.request, 'seed')?.number()),
      requests: new NodeRequests(flow.request),
      window: new SendWindow(),
    };
    return this.knownMeans;
  }

  /** For a node that names no model: every offer, under the default profile. */
  private siteOf({ cancellation }: NodeCall, trace: CallTrace, callKind: CallKind): CallSite {
    return extended(chooseOffers(this.gateway.settings, callKind, ''), { cancellation, trace });
  }

  private withOwnPolicy(site: CallSite, { policy }: NodeCall): CallSite {
    const { program, trusted } = this.flow;
    return policy === undefined ? site : { ...site, policy: program.policies[policy] as Policy, trusted };
  }

  private jobFor(to: Forwarding): Job {
    const job = this.job.child(to.cancellation, handedDown(this.job.rights, to.model === this.flow.requestedModel));
    to.work = job;
    return job;
  }
}
