import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import type { Policy } from '../../ir/policy/types.ts';
import { admitPolicy } from '../../ir/programs.ts';
import type { CallSite, Interceptor } from '../../upstream/calls/interceptor.ts';
import { ModelCalls } from '../../upstream/calls/model-calls.ts';
import type { Breakers } from '../../upstream/health/breakers.ts';
import { LocalBreakers } from '../../upstream/health/breakers.ts';
import type { Tape } from '../../upstream/recordings/tape.ts';
import { CallTrace } from '../../upstream/router/call-trace.ts';
import type { RequestScope } from '../../upstream/router/model-call.ts';
import { Router } from '../../upstream/router/router.ts';
import type { CallKind } from '../../wire/adapter.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import type { Destination } from '../../wire/client/chat-input.ts';
import { ownRequest } from '../../wire/responses/own-request.ts';
import type { Middlewares } from '../access/middlewares.ts';
import { permitInline } from '../access/permissions.ts';
import { ResponseCache } from '../cache/response-cache.ts';
import { Conversation } from '../conversations/conversation.ts';
import type { RequestState } from '../conversations/conversations.ts';
import type { Job } from '../job.ts';
import { CostGate } from '../limits/cost-cap.ts';
import { chooseOffers } from '../model-names.ts';
import type { Runtime } from '../runtime.ts';
import type { Settings } from '../settings.ts';

/** The guards and masks that bind a job's calls. */
type Screens = (job: Job) => readonly Interceptor[];

/** The one door from a job to the router. What leaves by it is bound by the job's rights, meter, guards and masks. */
export class Calls {
  readonly router: Router;
  private readonly settings: Settings;
  private readonly runtime: Runtime;
  private readonly middlewares: Middlewares;
  private readonly screensOf: Screens;
  private cache: ResponseCache | undefined;

  constructor(settings: Settings, runtime: Runtime, middlewares: Middlewares, screensOf: Screens) {
    this.screensOf = screensOf;
    this.settings = settings;
    this.runtime = runtime;
    this.middlewares = middlewares;
    this.router = this.routerOver(runtime.breakers);
  }

  /** For the calls of one job, which share a seed and the providers that they have disabled. */
  of(job: Job, seed: number | undefined, router = this.router): ModelCalls {
    const screens = this.screensOf(job);
    const scope = this.scopeOf(job, seed);
    if (!(job.cacheMs ?? this.settings.cache)) return new ModelCalls(router, scope, screens);
    this.cache ??= new ResponseCache(this.settings, this.runtime.conversations.responses);
    return new ModelCalls(router, scope, [...screens, this.cache.interceptor(job, scope.envelopes)]);
  }

  /** Makes the one model call of a job that is not a flow. */
  async once<Result>(
    kind: CallKind,
    { model, policyIr }: Destination,
    job: Job,
    seed: number | undefined,
    call: (calls: ModelCalls, site: CallSite) => Promise<Result>,
  ): Promise<Result> {
    const callersPolicy = policyIr && (await this.admitPolicy(policyIr, job));
    const { policy, pool, trusted } = chooseOffers(this.settings, kind, model, callersPolicy);
    const { deadlineMs } = this.settings;
    const outOfTime = () => new Failure('timeout', `no answer within ${deadlineMs} ms`, { operatorTimeout: true });
    const cancellation = job.cancellation.withTimeout(this.runtime.clock, deadlineMs, outOfTime);
    job.call = new CallTrace();
    try {
      return await call(this.of(job, seed), { policy, pool, trusted, cancellation, trace: job.call });
    } finally {
      cancellation.release();
    }
  }

  /** One that ranks as if no breaker were open. */
  healthyRouter(): Router {
    return this.routerOver(new LocalBreakers(this.runtime.clock));
  }

  private routerOver(breakers: Breakers): Router {
    const { envelope, credits, profiles } = this.settings;
    return new Router({ ...this.runtime, envelope, credits, breakers, defaultPolicy: profiles.get('default') });
  }

  async admitPolicy(document: Json, job: Job): Promise<Policy> {
    permitInline(job.rights, 'policy_ir');
    return admitPolicy(this.runtime.core, document.raw(), this.settings.fields, job.callerId);
  }

  stateOf({ client }: Job): RequestState {
    client.state ??= this.runtime.conversations.of(client.caller.account);
    return client.state;
  }

  /** Undefined for a request that is no chat. */
  conversationOf(job: Job): Conversation | undefined {
    const { client } = job;
    const { request, caller } = client;
    if (request && !client.conversation) {
      const turn = { account: caller.account ?? '', session: job.session, request, state: this.stateOf(job) };
      client.conversation = new Conversation(this.runtime.conversations, turn);
    }
    return client.conversation;
  }

  /** The first to ask is the request as a whole. */
  tapeOf({ client, cancellation }: Job, chat?: { request: ChatRequest; flowInput?: Json }): Tape | undefined {
    client.tape ??= this.runtime.recordings?.tape(cancellation, chat?.request.messages ?? [], chat?.flowInput);
    return client.tape;
  }

  scopeOf(job: Job, requestSeed: number | undefined): RequestScope {
    const seed = Number.isInteger(requestSeed) ? requestSeed : undefined;
    const { caps } = job;
    const tape = this.tapeOf(job);
    const { affinityMs } = this.settings;
    const envelopes = this.middlewares.bars(job);
    if (job.rights.envelope) envelopes.push(job.rights.envelope);
    return {
      account: job.caller.account,
      state: this.stateOf(job),
      gate: caps.length > 0 ? new CostGate(caps, job.client.meter) : job.client.meter,
      maxAttempts: this.settings.limits.attempts,
      deadlineMs: this.settings.deadlineMs,
      envelopes,
      seed,
      selectorSeed: seed ?? 1 + Math.floor((tape ?? this.runtime).random() * (2 ** 31 - 2)),
      tape,
      disabled: Object.create(null),
      affinity: affinityMs > 0 ? () => this.conversationOf(job)?.affinity(affinityMs) : undefined,
      boundKey: ownRequest(job.client.request?.native)?.previous?.key,
    };
  }
}
