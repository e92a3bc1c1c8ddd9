/**
 * A guard's nodes read the last message, and that verdict is what the rest of the flow sees. Before a block lets the request
 * pass, it computes its condition again for all the other text that the caller wrote.
 */

import { hash } from 'node:crypto';
import { Failure } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { steers } from '../../ir/guards.ts';
import type { PlanNode } from '../../ir/plan.ts';
import { type ItemRun, NodeRun } from '../node-run.ts';
import type { Evaluator, RunContext, Step } from '../step.ts';
import { asContent, type Value } from '../values.ts';
import type { GuardEffects } from './guard-effects.ts';
import { isJudge, type Round, roundsOf } from './rounds.ts';

const ROUNDS_AT_ONCE = 8;

let blockCount = 0;

/** The nodes that a block's condition is computed from, as far back as any reply that answers the caller. */
function watchersOf(nodes: readonly PlanNode[], block: PlanNode): Set<number> {
  const answers = (node: PlanNode) =>
    node.kind === 'model' || (node.kind === 'llm' && (!isJudge(node) || steers({ nodes }, node)));
  const watchers = new Set(block.inputs.slice(1));
  for (const index of watchers) {
    const node = nodes[index] as PlanNode;
    if (answers(node) || node.kind === 'excerpt') watchers.delete(index);
    else for (const input of passesOn(node) ? node.inputs.slice(0, 1) : node.inputs) watchers.add(input);
  }
  return watchers;
}

const passesOn = ({ kind }: PlanNode) => kind === 'block' || kind === 'trace';

/** `check` is the block's own evaluator, and `stepsOf` gives the steps of the nodes among which it stands. */
export function readingOn(
  block: PlanNode,
  { nodes, isBody }: { nodes: readonly PlanNode[]; isBody: boolean },
  check: Evaluator,
  stepsOf: () => readonly Step[],
): Evaluator {
  const indexes = watchersOf(nodes, block);
  const watchers = [...indexes].map((index) => nodes[index] as PlanNode);
  if (!watchers.some((node) => isJudge(node) || node.kind === 'plugin' || node.kind === 'map')) return check;
  const name = `${blockCount++}`;
  return (inputs, context, run) => {
    const passed = check(inputs, context, run) as Value;
    const { routing } = context.effects;
    const { guards } = routing;
    if (!guards) return passed;
    const ran = watchers.filter((node) => context.nodes[nodes.indexOf(node)]?.value !== undefined);
    const input = isBody ? undefined : context.input;
    const rereading = { name, indexes, steps: stepsOf(), guards };
    const read = async (round: Round, at: number) => {
      const again = new Rereading(rereading, round, context);
      try {
        check([passed, await again.valueOf(block.inputs[1] as number)], context, run);
      } finally {
        await again.settled();
        const item = again.asItem(String(at));
        if (item) run.items = [...(run.items ?? []), item];
      }
    };
    const readAll = (rounds: Round[]) =>
      rounds.length > 0 ? inTurns(rounds, context, read).then(() => passed) : passed;
    const rounds = roundsOf(block, ran, extended(context, { input, routing, guards }));
    return rounds instanceof Promise ? rounds.then(readAll) : readAll(rounds);
  };
}

/** Ends with the first failure, once no call is in flight. */
async function inTurns(
  rounds: readonly Round[],
  context: RunContext,
  read: (round: Round, at: number) => Promise<void>,
): Promise<void> {
  const waiting = rounds.entries();
  const failures: unknown[] = [];
  const work = async () => {
    for (const [at, round] of waiting) {
      if (failures.length > 0) return;
      await context.cancellation.account.turn();
      await read(round, at).catch((failure) => failures.push(failure));
    }
  };
  await Promise.all(rounds.slice(0, ROUNDS_AT_ONCE).map(work));
  if (failures.length > 0) throw failures[0];
}

interface Watched {
  /** Tells this block's verdicts from those of others. */
  name: string;
  indexes: ReadonlySet<number>;
  steps: readonly Step[];
  guards: GuardEffects;
}

/** One round. A node runs again only if one of its inputs has changed. */
class Rereading {
  private readonly watched: Watched;
  private readonly round: Round;
  private readonly context: RunContext;
  private readonly first: readonly NodeRun[];
  private readonly runs: NodeRun[];
  private readonly values = new Map<number, Promise<Value>>();

  constructor(watched: Watched, round: Round, context: RunContext) {
    this.watched = watched;
    this.round = round;
    this.first = context.nodes;
    this.runs = [...context.nodes];
    this.context = extended(context, { nodes: this.runs, isRereading: true });
  }

  valueOf(index: number): Promise<Value> {
    const value = this.values.get(index) ?? this.compute(index);
    this.values.set(index, value);
    return value;
  }

  settled(): Promise<unknown> {
    return Promise.allSettled(this.values.values());
  }

  /** For the bill and the trace, if it called a model. */
  asItem(key: string): ItemRun | undefined {
    const nodes = this.runs.filter((run, at) => run !== this.first[at] && (run.call ?? run.forwardings ?? run.items));
    const worst = nodes.find(({ status }) => status === 'failed') ?? nodes.find(({ failure }) => failure);
    return nodes.length > 0 ? { key, nodes, status: worst?.status ?? 'ok', failure: worst?.failure } : undefined;
  }

  private async compute(index: number): Promise<Value> {
    const step = this.watched.steps[index] as Step;
    const { node, inputs } = step;
    const before = this.first[index]?.value;
    if (before !== undefined && !this.watched.indexes.has(index)) return before;
    const read = (position: number) => this.round(node, position) ?? this.valueOf(inputs[position] as number);
    if (passesOn(node)) {
      // A block in an arm that was not taken at first still stands in the way.
      if (before !== undefined || node.kind === 'trace') return read(0);
    } else if (step.chooseArm) {
      await read(0);
      return read(step.chooseArm(this.runs[inputs[0] as number] as NodeRun));
    }
    const values = await Promise.all(inputs.map((_, position) => read(position)));
    if (before !== undefined && values.every((value, at) => value === this.first[inputs[at] as number]?.value))
      return before;
    return this.evaluate(index, step, values);
  }

  private async evaluate(index: number, step: Step, inputs: readonly Value[]): Promise<Value> {
    const { clock } = this.context;
    const { verdicts } = this.watched.guards;
    const run = new NodeRun(step.node);
    this.runs[index] = run;
    run.startedAt = clock.now();
    const key =
      isJudge(step.node) && hash('sha256', JSON.stringify([this.watched.name, index, ...inputs.map(asContent)]));
    try {
      const known = key ? verdicts.get(key) : undefined;
      const value = known ? unpacked(known) : await step.evaluate(inputs, this.context, run);
      if (key && !known && !run.failure) verdicts.set(key, packed(value));
      run.status = run.failure ? 'fallback' : 'ok';
      run.value = value;
      return value;
    } catch (failure) {
      run.status = 'failed';
      if (failure instanceof Failure) run.failure = failure;
      throw failure;
    } finally {
      run.finishedAt = clock.now();
    }
  }
}

const packed = (value: Value) => toJson(value instanceof Json ? { json: value } : { text: value.text.toWellFormed() });
const unpacked = (known: Json): Value => known.get('json') ?? { text: known.get('text')?.string() ?? '' };
