import { messageText } from '../chat/request.ts';
import type { LlmNode } from '../core/types.ts';
import type { Effects, NodeCall, Turn } from '../flow/effects.ts';
import type { RoutingEffects } from '../flow/routing-effects.ts';
import type { Generation } from '../flow/values.ts';
import type { Json } from '../json/json.ts';
import type { Policy, Predicate } from '../policy/types.ts';
import type { DecisionRequest, Protocol } from '../providers/types.ts';
import type { Catalog } from '../router/catalog.ts';
import type { FlowCall } from './flow-call.ts';
import { generationOf } from './flow-io.ts';
import type { CallSite, ModelCalls } from './model-calls.ts';
import { NodeRequests } from './node-request.ts';
import { SendWindow } from './send-window.ts';

const JSON_CAPABLE: Predicate = [
  {
    encoding: '(has_cap "supports_json_mode")',
    test: ({ capabilities }) => (capabilities?.supports_json_mode ? undefined : 'missing_capability:json_mode'),
  },
];

/** Serves a flow's model calls from real offers. */
export class FlowEffects implements Effects {
  readonly requests: NodeRequests;
  readonly routing: RoutingEffects;
  private readonly flow: FlowCall;
  private readonly calls: ModelCalls;
  private readonly catalog: Catalog;
  private readonly window = new SendWindow();

  constructor(flow: FlowCall, calls: ModelCalls, catalog: Catalog, routing: RoutingEffects) {
    this.routing = routing;
    this.flow = flow;
    this.calls = calls;
    this.catalog = catalog;
    this.requests = new NodeRequests(flow.request);
  }

  async generate(call: NodeCall<LlmNode>, prompt: string, feedsOutput: boolean): Promise<Generation> {
    const { node } = call;
    const site = this.siteOf(call, 'chat');
    if (node.output_format === 'json') site.policy = site.policy.within(JSON_CAPABLE);
    // What has been streamed can be neither checked nor taken back.
    const sink = feedsOutput && !node.output_format && !node.on_error ? this.flow.sink : undefined;
    const { requests } = this;
    const reply = await this.window.within(requests.weigh(node, prompt), call.cancellation, () =>
      this.calls.chat(site, requests.build(node, prompt, feedsOutput), requests.sendsImage(node), sink),
    );
    return generationOf(reply);
  }

  decide(call: NodeCall, request: DecisionRequest): Promise<Json> {
    return this.calls.decide(this.siteOf(call, 'decisions'), request);
  }

  recentTurns(count: number): Turn[] {
    return this.flow.request.messages
      .slice(-count)
      .map((message) => ({ role: message.get('role')?.string()?.slice(0, 20) ?? '', text: messageText(message) }));
  }

  private siteOf({ policy, cancellation, trace }: NodeCall, protocol: Protocol): CallSite {
    const { program, trusted } = this.flow;
    return {
      policy: program.policies[policy] as Policy,
      pool: this.catalog.all(protocol),
      trusted,
      cancellation,
      trace,
    };
  }
}
