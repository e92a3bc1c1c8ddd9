import type { ChatReply, ChunkSink } from '../chat/reply.ts';
import { type ChatRequest, hasImage, param } from '../chat/request.ts';
import type { Core } from '../core/core.ts';
import { Failure, invalidRequest } from '../errors.ts';
import { FlowRun } from '../flow/scheduler.ts';
import type { Value } from '../flow/values.ts';
import type { Json } from '../json/json.ts';
import type { Policy } from '../policy/types.ts';
import type { Transport } from '../providers/transport.ts';
import type { Protocol } from '../providers/types.ts';
import type { Breakers } from '../router/breakers.ts';
import { type RequestScope, Router } from '../router/router.ts';
import { CallTrace } from '../router/trace.ts';
import type { Clock } from '../time/clock.ts';
import { type FlowCall, FlowEffects } from './flow-effects.ts';
import { checkTypedFlow, flowReply, readFlowInput } from './flow-io.ts';
import type { Job } from './job.ts';
import { type CallSite, ModelCalls } from './model-calls.ts';
import { chooseOffers } from './models.ts';
import { admitPolicy, admitProgram } from './programs.ts';
import type { Settings } from './settings.ts';

/** What outlives a version of the settings. */
export interface Runtime {
  core: Core;
  transport: Transport;
  breakers: Breakers;
  clock: Clock;
  /** In [0, 1). */
  random(): number;
}

/** What a request asks to be served by. */
export interface Routed {
  model: string;
  policyIr?: Json;
}

/** A chat request of any client protocol. */
export interface ChatInput extends Routed {
  request: ChatRequest;
  flowIr?: Json;
  flowInput?: Json;
}

/** Serves requests under one version of the settings. It knows nothing of HTTP. */
export class Gateway {
  readonly settings: Settings;
  readonly runtime: Runtime;
  readonly router: Router;

  constructor(settings: Settings, runtime: Runtime) {
    this.settings = settings;
    this.runtime = runtime;
    this.router = new Router({ ...runtime, envelope: settings.envelope, credits: settings.credits });
  }

  /** Returns nothing when the answer has been streamed to `sink`. */
  async chat(input: ChatInput, job: Job, sink?: ChunkSink): Promise<ChatReply | undefined> {
    const { request, model, flowIr, flowInput, policyIr } = input;
    if (flowIr && policyIr)
      throw invalidRequest('policy_ir', 'cannot be sent with flow_ir, whose nodes have their own policies');
    const program = flowIr
      ? await admitProgram(this.runtime.core, flowIr.raw(), this.settings.fields, job.callerId)
      : policyIr
        ? undefined
        : this.settings.routes.get(model)?.program;

    if (program) {
      if ((param(request, 'n')?.number() ?? 1) > 1) throw invalidRequest('n', 'must be 1 for a flow');
      if (flowInput) checkTypedFlow(program.plan, flowIr);
      const run = await this.runFlow(
        { program, trusted: !flowIr, request, sink },
        flowInput && readFlowInput(flowInput),
        job,
      );
      return flowReply(run, run.last.value as Value, model || `flow:${program.fingerprint}`);
    }

    return this.callOnce('chat', input, job, param(request, 'seed')?.number(), (calls, site) => {
      if (flowInput) throw invalidRequest('flow_input', 'needs flow_ir, or a model that names a route');
      if (request.messages.length === 0) throw invalidRequest('messages', 'must hold at least one message');
      return calls.chat(site, request, hasImage(request.messages), sink);
    });
  }

  /** Without a typed input, the flow gets the text of the last user message. */
  async runFlow(flow: FlowCall, input: Json | undefined, job: Job): Promise<FlowRun> {
    const calls = new ModelCalls(this.router, this.scopeOf(job, param(flow.request, 'seed')?.number()));
    const effects = new FlowEffects(flow, calls, this.settings.catalog);
    const run = new FlowRun(flow.program.plan, input ?? { text: effects.requests.lastUserText ?? '' }, {
      effects,
      clock: this.runtime.clock,
      cancellation: job.cancellation,
      deadlineMs: this.settings.deadlineMs,
      onProgress: job.onProgress,
    });
    job.flow = { program: flow.program, run };
    await run.run();
    return run;
  }

  /** Makes the one model call of a request that is not a flow. */
  async callOnce<Result>(
    protocol: Protocol,
    { model, policyIr }: Routed,
    job: Job,
    seed: number | undefined,
    call: (calls: ModelCalls, site: CallSite) => Promise<Result>,
  ): Promise<Result> {
    const { policy, pool, trusted } = chooseOffers(
      this.settings,
      protocol,
      model,
      policyIr && (await this.admitPolicy(policyIr, job)),
    );
    const { deadlineMs } = this.settings;
    const outOfTime = () => new Failure('timeout', `no answer within ${deadlineMs} ms`, { operatorTimeout: true });
    const cancellation = job.cancellation.withTimeout(this.runtime.clock, deadlineMs, outOfTime);
    job.call = new CallTrace();
    try {
      return await call(new ModelCalls(this.router, this.scopeOf(job, seed)), {
        policy,
        pool,
        trusted,
        cancellation,
        trace: job.call,
      });
    } finally {
      cancellation.release();
    }
  }

  admitPolicy(document: Json, job: Job): Promise<Policy> {
    return admitPolicy(this.runtime.core, document.raw(), this.settings.fields, job.callerId);
  }

  scopeOf(job: Job, requestSeed: number | undefined): RequestScope {
    const seed = Number.isInteger(requestSeed) ? requestSeed : undefined;
    return {
      envelope: job.caller.envelope,
      seed,
      selectorSeed: seed ?? 1 + Math.floor(this.runtime.random() * (2 ** 31 - 2)),
      disabled: Object.create(null),
    };
  }
}
