import { nodeFailed } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { GuardEffects } from '../../flow/guards/guard-effects.ts';
import type { Facts, FlowConversation, FlowEvent, Forwarding, RoutingEffects } from '../../flow/routing-effects.ts';
import type { Generation, Value } from '../../flow/values.ts';
import type { PlanNode } from '../../ir/plan.ts';
import type { ClassifyNode, ModelNode, PluginNode } from '../../ir/routing-nodes.ts';
import type { DecisionRequest } from '../../wire/adapter.ts';
import { refuseModelChoosers } from '../../wire/chat/model-choosers.ts';
import type { ChunkSink } from '../../wire/chat/reply.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import { handedDown } from '../access/rights.ts';
import { DEFAULT_TTL_MS } from '../cache/schema.ts';
import { GatewayGuards } from '../guards/guard-effects.ts';
import type { Job } from '../job.ts';
import { maskingsOf, withMaskings } from '../masks/mask.ts';
import { REQUESTED } from '../model-names.ts';
import { siteOf } from '../plugins/context.ts';
import { pluginOf } from '../plugins/in-program.ts';
import { type EventRecord, whoseEvent } from '../runtime.ts';
import { classify } from './classifiers.ts';
import { factsOf } from './facts.ts';
import type { FlowCall } from './flow-call.ts';
import { generationOf } from './flow-io.ts';
import { requestedTarget } from './requested-model.ts';
import type { Serving } from './serving.ts';

/** Serves the routing nodes of one run. */
export class GatewayRouting implements RoutingEffects {
  readonly request: ChatRequest;
  readonly requested: Json | undefined;
  private readonly gateway: Serving;
  private readonly flow: FlowCall;
  private readonly job: Job;
  private knownFacts: Facts | undefined;
  private knownOwn: readonly Json[] | undefined;
  private knownGuards: GuardEffects | undefined;
  private passedOnBy: ModelNode | undefined;

  constructor(gateway: Serving, flow: FlowCall, job: Job) {
    this.request = flow.request;
    this.requested = flow.requestedModel === undefined ? undefined : toJson(flow.requestedModel.toWellFormed());
    this.gateway = gateway;
    this.flow = flow;
    this.job = job;
  }

  get facts(): Facts {
    this.knownFacts ??= factsOf(this.gateway, this.job, this.request, this.flow.requestedModel);
    return this.knownFacts;
  }

  get conversation(): FlowConversation {
    const conversation = this.gateway.calls.conversationOf(this.job);
    const nameOf = ({ name }: PlanNode) => `${this.flow.program.identity} ${name}`;
    return {
      id: conversation?.id ?? this.job.session ?? '',
      recall: (node) => conversation?.recall(nameOf(node)),
      keep: (node, text) => conversation?.keep(nameOf(node), text),
    };
  }

  get ownMessages(): readonly Json[] | undefined {
    const { ownTexts } = this.flow;
    this.knownOwn ??=
      ownTexts && [...new Set(ownTexts())].filter(Boolean).map((content) => toJson({ role: 'system', content }));
    return this.knownOwn;
  }

  /** A caller's own guards read only what they are given, or its flow could make more calls than were admitted. */
  get guards(): GuardEffects | undefined {
    if (this.flow.trusted) this.knownGuards ??= new GatewayGuards(this.gateway, this.flow, this.job);
    return this.knownGuards;
  }

  emit(event: FlowEvent): void {
    const isTrace = event.type === 'pipeline.trace';
    if (isTrace && this.flow.isRepeated) return;
    const record: EventRecord = {
      type: event.type,
      severity: isTrace ? event.severity : 'warning',
      request_id: this.job.client.requestId,
      route: this.flow.name,
      ...whoseEvent(this.facts),
      node_id: event.node.label,
      label: event.node.title,
      message: isTrace ? undefined : event.message,
    };
    if (isTrace) for (const { name, value } of event.ports) record[`port.${name}`] = value;
    this.gateway.runtime.emit(record);
  }

  async forward(node: ModelNode, to: Forwarding, request: ChatRequest, feedsOutput: boolean): Promise<Generation> {
    const { probedTargets, passthrough, requestedModel } = this.flow;
    const isRequested = to.model?.startsWith(REQUESTED) ?? false;
    const model = isRequested
      ? requestedTarget(to.model as string, this.gateway.settings, request, this.facts)
      : to.model;
    if (probedTargets) {
      probedTargets.push({ model: model ?? '', params: request.params, isRequested });
      return { text: '', finishReason: 'stop' };
    }
    // A target's defaults may come from the caller's own flow.
    if (request.params !== this.request.params) refuseModelChoosers(request.params);
    const job = this.job.child(
      to.cancellation,
      handedDown(this.job.rights, isRequested || model === undefined || model === requestedModel),
    );
    to.work = job;
    if (node.cache === true) job.cacheMs = this.gateway.settings.cache?.ttl_ms ?? DEFAULT_TTL_MS;
    else if (node.cache !== undefined) job.cacheMs = node.cache ? node.cache.ttl_ms : 0;
    if (job.callersFlow) {
      // Before it enters a route, where the operator's words would mix with the caller's.
      if (this.gateway.guards.binds(job)) await this.gateway.guards.checkChat(request, job);
      job.callersFlow = undefined;
    }
    const masks = this.gateway.masks.in(this.flow.program);
    if (masks.length > 0)
      job.maskings = withMaskings(job.maskings, maskingsOf(masks, node, this.job.flow?.run.nodes ?? [], request));
    const sink = feedsOutput && this.flow.sink ? watched(this.flow.sink, to) : undefined;
    if (model !== undefined) {
      // After a fallback, what was asked for is no longer what answers.
      if (node === this.passedOnBy) this.job.wrapped = undefined;
      const input = { model, request, refusesRoutes: node.allow_routes === false };
      return generationOf(await this.gateway.serveChat(input, job, sink), true);
    }
    if (!passthrough) throw nodeFailed('the caller named no model to pass the request to');
    if (requestedModel !== undefined) this.job.wrapped = job;
    this.passedOnBy = node;
    return generationOf(await passthrough(request, job, sink), true);
  }

  classify(node: ClassifyNode, to: Forwarding, request: DecisionRequest): Promise<Json> {
    const { flow } = this;
    const model = to.model ?? '';
    const job = this.job.child(to.cancellation, handedDown(this.job.rights, model === flow.requestedModel));
    to.work = job;
    return classify(this.gateway, { flow, node, model, request }, job);
  }

  plugin(node: PluginNode, inputs: readonly Value[], cancellation: Cancellation): Promise<ReadonlyMap<string, Value>> {
    const { gateway, job, flow, request, facts } = this;
    const site = siteOf({ runtime: gateway.runtime, job, node, route: flow.name, facts, cancellation });
    const byPort = new Map((node.ports ?? []).map((port, index) => [port, inputs[index] as Value]));
    return pluginOf(gateway.settings, node).run(byPort, request, site);
  }
}

export function watched(sink: ChunkSink, forwarding: Forwarding): ChunkSink {
  return {
    keepsText: sink.keepsText,
    write(chunks) {
      forwarding.committed = true;
      return sink.write(chunks);
    },
    onDrain: (resume) => sink.onDrain(resume),
  };
}
