import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Clock } from '../../base/time/clock.ts';
import type { DecisionNode, LlmNode } from '../../ir/plan.ts';
import { givesJson } from '../../ir/plan-walk.ts';
import { CallTrace } from '../../upstream/router/call-trace.ts';
import type { Effects, NodeCall, Role } from '../effects.ts';
import type { NodeRun } from '../node-run.ts';
import { generateJson } from '../schema/repairs.ts';
import { asState, type Value } from '../values.ts';
import { readAnswers } from './answers.ts';
import { choosePolicy, promptExcerpt } from './policy-choice.ts';
import { assemblePrompt } from './prompt.ts';
import { Questions } from './questions.ts';
import { tryTargets } from './targets.ts';

export const DEFAULT_DECISION_TIMEOUT_MS = 7000;

export interface ModelContext {
  effects: Effects;
  clock: Clock;
  /** Cancelled when the flow is over or out of time. */
  cancellation: Cancellation;
  flow: { roleOf(run: NodeRun): Role };
}

const knownQuestions = new WeakMap<DecisionNode, Questions>();

// A node that can make no call throws at once, so that the scheduler starts no other call for a flow that is lost.

export function runDecision(
  node: DecisionNode,
  inputs: readonly Value[],
  run: NodeRun,
  context: ModelContext,
): Promise<Json> {
  if (context.cancellation.reason) throw context.cancellation.reason;
  const questions = knownQuestions.get(node) ?? new Questions(node.questions as string);
  knownQuestions.set(node, questions);
  const request = questions.aboutInputs(inputs.map(asState));
  const ms = node.timeout_ms ?? DEFAULT_DECISION_TIMEOUT_MS;
  return within(ms, ms >= DEFAULT_DECISION_TIMEOUT_MS, context, (cancellation) =>
    tryModels(node, run, cancellation, async (record) => {
      const call = { node, policy: node.policy, cancellation, record };
      return readAnswers(questions, await context.effects.decide(call, request));
    }),
  );
}

export function runLlm(
  node: LlmNode,
  labels: readonly string[],
  inputs: readonly Value[],
  run: NodeRun,
  context: ModelContext,
): Promise<Value> {
  const { effects, clock } = context;
  if (context.cancellation.reason) throw context.cancellation.reason;
  const prompt = assemblePrompt(node, inputs, labels);
  const role = context.flow.roleOf(run);
  return within(node.timeout_ms ?? Infinity, false, context, async (cancellation) => {
    let { policy } = node;
    const { routing } = node;
    const recalling = node.once ? effects.routing.conversation.recall(node) : undefined;
    const earlier = recalling instanceof Promise ? await recalling : recalling;
    const remembered = earlier && routing?.choices.find(({ name }) => JSON.stringify(name) === earlier);
    if (remembered) {
      run.isRemembered = true;
      run.policyChoice = { call: new CallTrace(), choice: remembered.name };
      policy = remembered.policy;
    } else if (routing) {
      const outcome = { call: new CallTrace() };
      run.policyChoice = outcome;
      policy = await within(routing.timeout_ms, false, { clock, cancellation }, (limited) =>
        choosePolicy(
          routing,
          // Reading a prompt joins its pieces for good, so the excerpt is taken from one that is then dropped.
          promptExcerpt(assemblePrompt(node, inputs, labels)),
          { node, policy: routing.policy, cancellation: limited, record: outcome.call },
          effects,
          outcome,
        ),
      );
      if (cancellation.reason) throw cancellation.reason;
    }
    const generate = (call: NodeCall<LlmNode>) => effects.generate(call, prompt, role);
    const result = tryModels<Value>(node, run, cancellation, (record) => {
      const call = { node, policy, cancellation, record };
      return givesJson(node) ? generateJson(call, run, generate) : generate(call);
    });
    const { choice, fallback } = run.policyChoice ?? {};
    if (!node.once || remembered || fallback) return result;
    const value = await result;
    effects.routing.conversation.keep(node, JSON.stringify(choice));
    return value;
  });
}

/** One attempt for each of the node's models in turn, or a single one if it names none. */
function tryModels<Result>(
  { model }: LlmNode | DecisionNode,
  run: NodeRun,
  cancellation: Cancellation,
  attempt: (record: NodeCall['record']) => Promise<Result>,
): Promise<Result> {
  if (model) return tryTargets(model, run, cancellation, attempt);
  run.call = new CallTrace();
  return attempt(run.call);
}

export function within<Result>(
  ms: number,
  operatorTimeout: boolean,
  { cancellation, clock }: Pick<ModelContext, 'cancellation' | 'clock'>,
  work: (cancellation: Cancellation) => Promise<Result>,
): Promise<Result> {
  if (ms === Infinity) return work(cancellation);
  const limited = cancellation.withTimeout(
    clock,
    ms,
    () => new Failure('timeout', `no result within ${ms} ms`, { operatorTimeout }),
  );
  return work(limited).finally(() => limited.release());
}
