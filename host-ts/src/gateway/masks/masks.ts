/** Finds the masks that bind a job, and runs them on its texts. */
import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import { refuseLongText } from '../../flow/guards/long-text.ts';
import type { FlowRun } from '../../flow/scheduler.ts';
import type { Text, Value } from '../../flow/values.ts';
import type { Program } from '../../ir/programs.ts';
import { slicePlan } from '../../ir/slice-plan.ts';
import { mapProse, proseIn, type Setting } from '../../wire/chat/prose.ts';
import { type ChatRequest, hasRole, messageText } from '../../wire/chat/request.ts';
import type { Job } from '../job.ts';
import { siteOf } from '../plugins/context.ts';
import { pluginsIn } from '../plugins/in-program.ts';
import { ReplyPasses } from '../plugins/reply-passes.ts';
import type { Runtime } from '../runtime.ts';
import { factsOf } from '../serve/facts.ts';
import type { FlowCall } from '../serve/flow-call.ts';
import type { Settings } from '../settings.ts';
import { type Mask, type Masking, masksIn, withMaskings } from './mask.ts';
import { maskTexts } from './texts-as-message.ts';

/** The part of the gateway that running a mask needs. */
interface MaskHost {
  readonly settings: Settings;
  readonly runtime: Runtime;
  runFlow(flow: FlowCall, input: undefined, job: Job): Promise<FlowRun>;
}

/** The texts, their joining, and both again as they come back, at up to two bytes a character. */
const COPIES_WHILE_SHOWN = 6;
const BYTES_PER_TEXT = 256;
const NONE: readonly never[] = [];
const NO_PARAMS: ChatRequest['params'] = new Map();

export class Masks {
  private readonly gateway: MaskHost;
  private readonly known = new WeakMap<Program, readonly Mask[]>();
  private hasMiddlewareMasks: boolean | undefined;

  constructor(gateway: MaskHost) {
    this.gateway = gateway;
  }

  in(program: Program): readonly Mask[] {
    const plugins = pluginsIn(this.gateway.settings, program);
    if (plugins.length === 0) return NONE;
    const masks = this.known.get(program) ?? masksIn(program, plugins);
    this.known.set(program, masks);
    return masks;
  }

  /** The masks of a route bind every call that is made inside it. */
  enter(program: Program, job: Job): void {
    const masks = this.in(program);
    if (masks.length > 0)
      job.maskings = withMaskings(
        job.maskings,
        masks.map((mask) => ({ mask })),
      );
  }

  /** A middleware round every request binds a job even before the job has come to it, or if it never does. */
  binding(job: Job): readonly Masking[] {
    const { middlewares } = this.gateway.settings;
    this.hasMiddlewareMasks ??= middlewares.some(({ program }) => this.in(program).length > 0);
    if (!this.hasMiddlewareMasks && job.maskings.length === 0) return NONE;
    const around = middlewares.filter((middleware) => !middleware.models || job.passed.includes(middleware));
    const assumed = around.flatMap(({ program }) => this.in(program).map((mask) => ({ mask })));
    return withMaskings(assumed, job.maskings).filter(({ isWaived }) => !isWaived);
  }

  /** The very same value if the mask finds nothing in it. What `skips` picks has been masked already. */
  async apply(masking: Masking, value: Json, setting: Setting, on: MaskedCall, skips?: (text: string) => boolean) {
    const { account } = on.cancellation;
    await account.turn();
    const texts = proseIn(value, setting, '', skips);
    if (texts.length === 0) return value;
    const masked = await this.maskedTexts(masking, texts, on).catch((error) => {
      if (!(error instanceof Failure) || error === on.cancellation.reason) throw error;
      throw new Failure(error.code, error.message, { ...error.details, isMasks: true, isFinal: true });
    });
    await account.turn();
    const changes = new Map(texts.flatMap((text, at) => (masked && masked[at] !== text ? [[text, masked[at]]] : [])));
    return changes.size > 0 ? mapProse(value, setting, { text: (text) => changes.get(text) ?? text, skips }) : value;
  }

  async applyAll(maskings: readonly Masking[], value: Json, setting: Setting, on: MaskedCall): Promise<Json> {
    let masked = value;
    for (const masking of maskings) masked = await this.apply(masking, masked, setting, on);
    return masked;
  }

  /** For what will be cut or quoted before it leaves, after which a mask might no longer know a value. */
  ahead(value: Json, setting: Setting, on: MaskedCall): Promise<Json> {
    return this.applyAll(this.binding(on.job), value, setting, on);
  }

  /** For a call whose masks belong to no flow that would pass over its reply. */
  passesOf(maskings: readonly Masking[], request: ChatRequest, job: Job): ReplyPasses {
    return new ReplyPasses(
      this.gateway,
      maskings.map(({ mask }) => mask),
      { request },
      job,
    );
  }

  private async maskedTexts(masking: Masking, texts: readonly string[], on: MaskedCall) {
    const { account } = on.cancellation;
    const chars = texts.reduce((sum, { length }) => sum + length, 0);
    refuseLongText(chars);
    const bytes = COPIES_WHILE_SHOWN * chars + BYTES_PER_TEXT * texts.length;
    account.hold(bytes);
    try {
      return await maskTexts(texts, (text) => this.show(masking, text, on), masking.mask.plugin.mask === true);
    } finally {
      account.release(bytes);
    }
  }

  private async show({ mask, done }: Masking, text: string, { job, cancellation }: MaskedCall): Promise<string[]> {
    const request = { messages: [toJson({ role: 'user', content: text })], params: done?.request.params ?? NO_PARAMS };
    const inputs = new Map<string, Value>();
    for (const [at, port] of (mask.node.ports ?? []).entries()) {
      if (port === mask.input) inputs.set(port, { text, request });
      else inputs.set(port, done?.inputs[at] ?? (await this.inputOf(mask, at, request, job)));
    }
    const facts = factsOf(this.gateway, job, request, job.client.model ?? '');
    const site = siteOf({ runtime: this.gateway.runtime, job, node: mask.node, facts, cancellation });
    const outputs = await mask.plugin.run(inputs, request, site);
    const { messages } = (outputs.get(mask.output) as Text).request as ChatRequest;
    return messages.filter((message) => hasRole(message, 'user')).map(messageText);
  }

  /** What the mask's own inputs are computed by cannot wait for it. */
  private async inputOf(mask: Mask, position: number, request: ChatRequest, job: Job): Promise<Value> {
    const { program, node } = mask;
    const plan = slicePlan(program.plan, node.inputs[position] as number);
    const child = job.addBeside().entrust();
    child.maskings = withMaskings(job.maskings, [{ mask, isWaived: true }]);
    child.callersFlow = undefined;
    const flow = { program: { ...program, plan }, trusted: true, request, probedTargets: [] };
    const run = await this.gateway.runFlow({ ...flow, requestedModel: job.client.model ?? '' }, undefined, child);
    return run.last.value as Value;
  }
}

export interface MaskedCall {
  job: Job;
  cancellation: Cancellation;
}
