import { Failure, isSpendRefusal, quote } from '../base/errors.ts';
import { Json } from '../base/json/json.ts';
import { OPTION_MAX } from '../base/language.ts';
import type { Cancellation } from '../base/time/cancellation.ts';
import type { Clock } from '../base/time/clock.ts';
import type { FlowPlan, PlanNode } from '../ir/plan.ts';
import { Demand } from './demand.ts';
import type { Effects, Role } from './effects.ts';
import { type Item, type NestedRun, type Nesting, SLICE_MS } from './items.ts';
import { NodeRun, type NodeStatus } from './node-run.ts';
import { Readings } from './nodes/message-readings.ts';
import { isInstant, type RunContext, type Step, stepsOf } from './steps.ts';
import { memoryOfRun } from './value-memory.ts';
import type { Value } from './values.ts';

export const TYPED_BUDGET_MS = OPTION_MAX.timeout_ms;

export interface RunOptions {
  effects: Effects;
  clock: Clock;
  cancellation: Cancellation;
  /** For a flow that is not typed. */
  deadlineMs: number;
  /** For a flow whose failures are reported in a successful reply. */
  absorbsSpendRefusals?: boolean;
  /** Told when a node starts and when it ends. */
  onProgress?: (run: NodeRun) => void;
}

/** What a run that is nested in another has in place of a beginning of its own. */
interface Nest {
  parent: FlowRun;
  item: Item;
  effects: Effects;
}

/** One run of a flow, or of a map's body for one item. Each node that is needed starts as soon as its inputs are ready. */
export class FlowRun implements NestedRun, Nesting {
  /** In canonical order. */
  readonly nodes: readonly NodeRun[];
  /** The node that failed the flow. */
  failed: NodeRun | undefined;
  fault: unknown;
  private readonly plan: FlowPlan;
  private readonly options: RunOptions;
  private readonly parent: FlowRun | undefined;
  private readonly context: RunContext;
  private readonly steps: readonly Step[];
  /** Without branches, every node is needed. */
  private readonly demand: Demand | undefined;
  /** No node before this one can start. */
  private next = 0;
  private inFlight = 0;
  /** Counted across wake-ups, since nodes that fail without a call follow each other with no pause. */
  private busyMs = 0;
  private paused = false;
  private onIdle: () => void = () => {};

  constructor(plan: FlowPlan, input: Value, options: RunOptions, nest?: Nest) {
    this.plan = plan;
    this.options = options;
    this.parent = nest?.parent;
    this.steps = stepsOf(nest?.item.nodes ?? plan.nodes, plan);
    this.nodes = this.steps.map(({ node }) => new NodeRun(node));
    this.demand = this.steps.some(({ chooseArm }) => chooseArm) ? new Demand(this.steps, this.nodes) : undefined;
    this.context = {
      effects: nest?.effects ?? options.effects,
      clock: options.clock,
      cancellation: nest ? nest.parent.context.cancellation.child() : withDeadline(plan, input, options),
      flow: this,
      input,
      outer: nest?.item.outer,
      nodes: this.nodes,
      readings: nest ? nest.parent.context.readings : new Readings(),
    };
  }

  /** The node whose result is the flow's: the one that made it, and not one that only handed it on. */
  get last(): NodeRun {
    let at = this.steps.at(-1)?.inputs[0] as number;
    for (;;) {
      const run = this.nodes[at] as NodeRun;
      const source = this.steps[at]?.handedOn.find((index) => this.nodes[index]?.value === run.value);
      if (run.status !== 'ok' || source === undefined) return run;
      at = source;
    }
  }

  /** Settles only when no call is in flight, so that the costs are complete. */
  run(): Promise<Value> {
    return new Promise<void>((resolve) => this.begin(resolve)).then(() => {
      if (this.fault) throw this.fault;
      return this.last.value as Value;
    });
  }

  begin(onEnd: () => void): void {
    // Not a function literal: V8 puts one that is assigned to a member in the old generation, and with it the whole request.
    this.onIdle = onEnd;
    try {
      if (!this.parent) this.hold(memoryOfRun(this.plan.nodes));
    } catch (refusal) {
      this.fault = refusal;
    }
    this.startReadyNodes();
  }

  hold(bytes: number): void {
    this.context.cancellation.account.hold(bytes);
  }

  stop(reason: Failure): void {
    this.fault ??= reason;
    this.context.cancellation.cancel(reason);
  }

  /** Why nothing more may start, if that is so. */
  halt(): unknown {
    this.fault ??= this.parent ? this.parent.halt() : this.options.cancellation.reason;
    return this.fault;
  }

  nest({ node }: NodeRun, position: number, item: Item): NestedRun {
    const { effects } = this.context;
    const nest = { parent: this, item, effects: effects.forItem?.(node, position) ?? effects };
    return new FlowRun(this.plan, item.input, this.options, nest);
  }

  roleOf(run: NodeRun): Role {
    if (this.parent) return 'inner';
    let at = this.steps.at(-1)?.inputs[0] as number;
    for (let arm = this.demand?.armOf(at); arm !== undefined; arm = this.demand?.armOf(at)) at = arm;
    if (this.nodes[at] === run) return 'answer';
    const candidates = new Set([at]);
    for (const index of candidates) {
      if (this.nodes[index] === run) return 'candidate';
      const arm = this.demand?.armOf(index);
      for (const source of arm === undefined ? (this.steps[index] as Step).handedOn : [arm]) candidates.add(source);
    }
    return 'inner';
  }

  /** A spent budget or share of memory is the caller's to hear of, or every request would seem to succeed while it lasts. */
  mayAbsorb(failure: Failure): boolean {
    return this.options.absorbsSpendRefusals || !(isSpendRefusal(failure) || failure.details.limit === 'held_bytes');
  }

  /** Canonical order settles which of several ready nodes fails first, and which calls it prevents. */
  private startReadyNodes(): void {
    const { clock, cancellation } = this.options;
    let now = clock.now();
    let hasJustAsked = false;
    while (this.next < this.nodes.length && !this.paused) {
      const index = this.next;
      const run = this.nodes[index] as NodeRun;
      const inputs = run.status === 'not_run' && this.inputsOf(index);
      if (!inputs) {
        this.next++;
        continue;
      }
      if (this.halt()) break;
      const turn = hasJustAsked ? undefined : cancellation.account.turn();
      if (turn || this.busyMs > SLICE_MS) {
        this.pause(turn);
        return;
      }
      run.startedAt = now;
      this.next++;
      this.start(index, inputs);
      now = run.finishedAt || clock.now();
      // After a node that takes no time, the last turn still holds.
      hasJustAsked = isInstant(this.steps[index] as Step, inputs);
      this.busyMs += now - run.startedAt;
      cancellation.account.worked(now - run.startedAt);
    }
    if (this.inFlight === 0) this.end();
  }

  private end(): void {
    this.context.cancellation.release();
    // Every node that was needed has run, so what is left served only arms that were not taken.
    if (this.demand && !this.fault)
      for (const run of this.nodes) if (run.status === 'not_run') run.status = 'not_taken';
    this.onIdle();
  }

  /** Undefined while one of them has no result, or the node is not known to be needed. */
  private inputsOf(index: number): Value[] | undefined {
    const inputs = this.demand ? this.demand.sourcesOf(index) : this.steps[index]?.inputs;
    if (!inputs) return undefined;
    const values = new Array<Value>(inputs.length);
    for (let at = 0; at < inputs.length; at++) {
      const { value } = this.nodes[inputs[at] as number] as NodeRun;
      if (value === undefined) return undefined;
      values[at] = value;
    }
    return values;
  }

  private pause(turn: Promise<void> | undefined): void {
    this.paused = true;
    this.inFlight++;
    const resume = () => {
      this.paused = false;
      this.busyMs = 0;
      this.afterWait();
    };
    if (turn) void turn.then(resume);
    else this.options.clock.after(0, resume);
  }

  private afterWait(): void {
    this.inFlight--;
    this.startReadyNodes();
  }

  private start(index: number, inputs: readonly Value[]): void {
    const run = this.nodes[index] as NodeRun;
    const step = this.steps[index] as Step;
    const first = inputs[0];
    run.status = 'running';
    if (step.skipsEmpty && first instanceof Json && first.isEmpty) {
      this.finish(index, 'skipped', first);
      return;
    }
    this.report(run);
    try {
      const result = step.evaluate(inputs, this.context, run);
      if (result instanceof Promise) this.follow(index, result, first);
      // Reading the clock takes longer than such a node does.
      else this.finish(index, 'ok', result, isInstant(step, inputs) ? run.startedAt : undefined);
    } catch (error) {
      this.fail(index, error, first);
    }
  }

  private follow(index: number, result: Promise<Value>, firstInput: Value | undefined): void {
    this.inFlight++;
    result.then(
      (value) => {
        // A classifier that was cut short has only its fallback to give, and nobody is left to read it.
        if (this.nodes[index]?.failure && this.halt()) this.finish(index, 'cancelled', undefined);
        else this.finish(index, 'ok', value);
        this.afterWait();
      },
      (error) => {
        this.fail(index, error, firstInput);
        this.afterWait();
      },
    );
  }

  private finish(index: number, status: NodeStatus, value: Value | undefined, now = this.options.clock.now()): void {
    const run = this.nodes[index] as NodeRun;
    // A classifier gives a result whatever happens, and notes its failure.
    const hasFallenBack = run.failure || run.items?.some((item) => item.status === 'fallback');
    run.status = status === 'ok' && hasFallenBack ? 'fallback' : status;
    run.value = value;
    run.finishedAt = now;
    this.report(run);
    // Its readers all come after it, but a branch may now take an arm that stands earlier.
    this.next = Math.min(this.next, index + 1, this.demand?.update() ?? Infinity);
  }

  /** The labels of a body are its own, so only the nodes of the flow itself are told of. */
  private report(run: NodeRun): void {
    if (!this.parent) this.options.onProgress?.(run);
  }

  private fail(index: number, error: unknown, firstInput: Value | undefined): void {
    const run = this.nodes[index] as NodeRun;
    if (error instanceof Failure) run.failure = error;
    // A call without a recording ends the whole request before its own node hears of it.
    const isCause = run.failure?.code === 'not_recorded' && error !== this.halt() && !this.failed;
    if (this.halt() && !isCause) {
      this.finish(index, 'cancelled', undefined);
    } else if (!isCause && run.failure && fallsBack(run.node, run.failure) && this.mayAbsorb(run.failure)) {
      this.finish(index, 'fallback', firstInput);
    } else {
      this.failed = run;
      this.fault = run.failure ? attributed(run.failure, run.node) : error;
      this.finish(index, 'failed', undefined);
      this.context.cancellation.cancel(new Failure('cancelled', `node ${quote(run.node.label)} failed`));
    }
  }
}

function withDeadline(plan: FlowPlan, input: Value, { cancellation, clock, deadlineMs }: RunOptions): Cancellation {
  const isTyped = plan.typed || input instanceof Json;
  const ms = isTyped && !plan.forwards ? Math.min(plan.typed_ms ?? TYPED_BUDGET_MS, deadlineMs) : deadlineMs;
  const details = { operatorTimeout: ms === deadlineMs };
  return cancellation.withTimeout(
    clock,
    ms,
    () => new Failure('flow_deadline', `the flow has used its ${ms} ms`, details),
  );
}

/** A map's `on_error` is for its items. A listed middleware's block reaches a node that names its model, and stands. */
function fallsBack(node: PlanNode, { code }: Failure): boolean {
  return node.on_error === 'input' && node.kind !== 'map' && !('model' in node && code === 'blocked');
}

function attributed({ code, message, details }: Failure, { label, kind }: PlanNode): Failure {
  // The caller of a route gets a guard's own words, and the failure that the model would have given directly.
  if (code === 'blocked' || kind === 'model') return new Failure(code, message, { node: label, ...details });
  return new Failure(code, `node ${quote(label)} failed: ${message}`, { ...details, node: label });
}
