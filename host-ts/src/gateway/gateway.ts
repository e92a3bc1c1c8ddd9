import type { Json } from '../base/json/json.ts';
import { everyRun, type NodeRun } from '../flow/node-run.ts';
import { FlowRun } from '../flow/scheduler.ts';
import type { Interceptor } from '../upstream/calls/interceptor.ts';
import type { ChunkSink } from '../wire/chat/reply.ts';
import type { ChatInput } from '../wire/client/chat-input.ts';
import { Middlewares } from './access/middlewares.ts';
import { CallGuards } from './guards/guard-calls.ts';
import { guardUnavailable, isGuardsOutage, outageEvent } from './guards/outage.ts';
import { Verdicts } from './guards/verdicts.ts';
import type { Job } from './job.ts';
import { maskingCalls } from './masks/mask-calls.ts';
import { Masks } from './masks/masks.ts';
import { type Runtime, whoseEvent } from './runtime.ts';
import { admitChat } from './serve/admit-chat.ts';
import { Calls } from './serve/calls.ts';
import { chain } from './serve/chain.ts';
import type { FlowCall } from './serve/flow-call.ts';
import { FlowEffects } from './serve/flow-effects.ts';
import { LastUserText, withUsage } from './serve/flow-io.ts';
import type { AdmittedChat, Answer, Serving } from './serve/serving.ts';
import type { Settings } from './settings.ts';

const NO_SCREENS: readonly Interceptor[] = [];

/** Serves requests under one version of the settings. It knows nothing of HTTP. */
export class Gateway implements Serving {
  readonly settings: Settings;
  readonly runtime: Runtime;
  readonly middlewares: Middlewares;
  readonly calls: Calls;
  readonly guards: CallGuards;
  readonly masks = new Masks(this);
  /** They go with the settings, since a classifier's name may come to mean another model. */
  readonly verdicts = new Verdicts();

  constructor(settings: Settings, runtime: Runtime) {
    this.settings = settings;
    this.runtime = runtime;
    this.middlewares = new Middlewares(settings);
    this.guards = new CallGuards(this);
    this.calls = new Calls(settings, runtime, this.middlewares, (job) => this.screensOf(job));
  }

  async chat(input: ChatInput, job: Job, sink?: ChunkSink): Answer {
    job.client.model = input.model;
    job.client.request = input.request;
    const isPlain = !input.flowIr && !input.flowInput && !input.policyIr;
    const reply = await this.serveChat(isPlain ? input : await admitChat(this, input, job), job, sink);
    return reply && job.flow ? withUsage(reply, job.bill.usage) : reply;
  }

  serveChat(chat: AdmittedChat, job: Job, sink: ChunkSink | undefined): Answer {
    this.calls.tapeOf(job, chat);
    return chain(this, chat, job, sink);
  }

  runFlow(flow: FlowCall, input: Json | undefined, job: Job): Promise<FlowRun> {
    const run = new FlowRun(flow.program.plan, input ?? new LastUserText(flow.request), {
      effects: new FlowEffects(this, flow, job),
      clock: this.runtime.clock,
      cancellation: job.cancellation,
      deadlineMs: this.settings.deadlineMs,
      absorbsSpendRefusals: job.client.operation === 'compact',
      onProgress: job.onProgress,
    });
    job.flow = { program: flow.program, run, name: flow.name, isMiddleware: flow.requestedModel !== undefined };
    return run.run().then(
      () => {
        this.reportOutages(flow, run, job);
        return run;
      },
      (error) => {
        const outages = this.reportOutages(flow, run, job);
        const cause =
          run.failed && everyRun([run.failed]).find((each) => outages.includes(each) && each.status === 'failed');
        throw cause && cause.failure?.code === error.code ? guardUnavailable(cause) : error;
      },
    );
  }

  private reportOutages({ trusted, program, name }: FlowCall, { nodes }: FlowRun, { client, caller }: Job): NodeRun[] {
    const outages = everyRun(nodes).filter((run) => run.failure && trusted && isGuardsOutage(program.plan, run));
    // One event for a node, however many windows it failed on.
    for (const run of new Map(outages.map((each) => [each.node, each])).values())
      this.runtime.emit({ ...outageEvent(run), request_id: client.requestId, route: name, ...whoseEvent(caller) });
    return outages;
  }

  /** What a job's calls pass before all else. */
  private screensOf(job: Job): readonly Interceptor[] {
    if (this.settings.middlewares.length === 0 && job.maskings.length === 0) return NO_SCREENS;
    const maskings = this.masks.binding(job);
    const guards = this.guards.binds(job) ? [this.guards.interceptor(job)] : NO_SCREENS;
    return maskings.length > 0 ? [...guards, maskingCalls(this.masks, maskings, job)] : guards;
  }
}
