/** A plan made ready to run: each node's options are read once, and not at every request. */

import { Json } from '../base/json/json.ts';
import { work } from '../base/json/work.ts';
import { toJson } from '../base/json/write.ts';
import { feedsBlock } from '../ir/feeds-block.ts';
import { accusersOf } from '../ir/guards.ts';
import type { DataNode, FlowPlan, PlanNode } from '../ir/plan.ts';
import { handedOn } from '../ir/plan-walk.ts';
import { excerptStep } from './guards/excerpt-step.ts';
import { readingOn } from './guards/read-on.ts';
import { refusingPlugin } from './guards/refusing-plugin.ts';
import { Items } from './items.ts';
import type { NodeRun } from './node-run.ts';
import { armChooser } from './nodes/branch.ts';
import { classifyEvaluator, modelEvaluator, runPlugin } from './nodes/call-nodes.ts';
import { dataEvaluator } from './nodes/data.ts';
import { eachWork } from './nodes/each.ts';
import { localEvaluator } from './nodes/local-nodes.ts';
import { mapWork } from './nodes/map.ts';
import { runDecision, runLlm } from './nodes/model-nodes.ts';
import { once } from './nodes/once.ts';
import { chosenIndex } from './nodes/value-operations.ts';
import type { Evaluator, RunContext, Step } from './step.ts';
import { memoryOf } from './value-memory.ts';
import { asJson, asResult, type Value } from './values.ts';

export type { RunContext, Step } from './step.ts';

const SMALL_BYTES = 256;
const NO_ANSWERS = { object: toJson({}), array: toJson([]) };

const knownSteps = new WeakMap<readonly PlanNode[], Step[]>();

/** `nodes` are the plan's own, or those of a body in it. */
export function stepsOf(nodes: readonly PlanNode[], plan: FlowPlan): readonly Step[] {
  const known = knownSteps.get(nodes);
  if (known) return known;
  const accusers = accusersOf({ nodes });
  const steps = nodes.map(
    (node): Step => ({
      node,
      inputs: node.inputs,
      skipsEmpty: 'skip_empty' in node && node.skip_empty === true,
      grows: growthOf(node),
      evaluate: charged(node, evaluatorOf(node, nodes, plan, accusers)),
      handedOn: handedOn(node),
      chooseArm: node.kind === 'branch' ? armChooser(node) : undefined,
    }),
  );
  knownSteps.set(nodes, steps);
  return steps;
}

function growthOf({ kind }: PlanNode): Step['grows'] {
  if (kind === 'input' || kind === 'output' || kind === 'const') return 'never';
  return kind === 'data' ? 'withInputs' : 'withRequest';
}

const isSmall = (value: Value) => value instanceof Json && value.size <= SMALL_BYTES;

/** Whether it takes too little time to be worth measuring. */
export function isInstant({ grows }: Step, inputs: readonly Value[]): boolean {
  return grows === 'never' || (grows === 'withInputs' && inputs.every(isSmall));
}

/** Every kind of node passes here, so that none can keep memory that its request is not charged for. */
function charged({ kind }: PlanNode, evaluate: Evaluator): Evaluator {
  if (kind === 'input' || kind === 'output' || kind === 'const') return evaluate;
  return (inputs, context, run) => {
    const before = work.bytesMade;
    const result = evaluate(inputs, context, run);
    // What a node wrote on its way to a call is charged by that call.
    if (result instanceof Promise) return holdLater(result, inputs, context);
    return hold(result, inputs, work.bytesMade - before, context);
  };
}

function hold(value: Value, inputs: readonly Value[], written: number, { cancellation }: RunContext): Value {
  cancellation.account.hold(memoryOf(value, inputs, written));
  return value;
}

// Apart, since a closure would cost every node an allocation.
const holdLater = (result: Promise<Value>, inputs: readonly Value[], context: RunContext) =>
  result.then((value) => hold(value, inputs, 0, context));

function evaluatorOf(
  node: PlanNode,
  nodes: readonly PlanNode[],
  plan: FlowPlan,
  accusers: ReadonlySet<PlanNode>,
): Evaluator {
  switch (node.kind) {
    case 'input': {
      const position = node.outer;
      return position === undefined ? (_, { input }) => input : (_, { outer }) => outer?.[position] as Value;
    }
    case 'branch': {
      const chooseArm = armChooser(node);
      // The scheduler gives it the arm that it takes. If it can take none, choosing again throws the reason.
      return (inputs, { nodes }) =>
        inputs[1] ?? (inputs[chooseArm(nodes[node.inputs[0] as number] as NodeRun)] as Value);
    }
    case 'map':
      return (inputs, { flow, clock }, run) => new Items(mapWork(node, inputs), run, flow, clock).run();
    case 'output':
      return (inputs) => inputs[0] as Value;
    case 'data':
      return dataStep(node, plan);
    case 'decision': {
      const { each } = node;
      if (each === undefined) return once(node, (inputs, context, run) => runDecision(node, inputs, run, context));
      return (inputs, { flow, clock }, run) => new Items(eachWork(node, each, inputs), run, flow, clock).run();
    }
    case 'llm': {
      const labels = node.inputs.map((index) => (nodes[index] as PlanNode).label);
      return (inputs, context, run) => runLlm(node, labels, inputs, run, context);
    }
    case 'model':
      return modelEvaluator(node);
    case 'classify':
      return once(node, classifyEvaluator(node, feedsBlock(plan, node)));
    case 'plugin':
      return refusingPlugin(node, (inputs, context) => runPlugin(node, inputs, context));
    case 'block':
      return readingOn(node, { nodes, isBody: nodes !== plan.nodes }, localEvaluator(node), () => stepsOf(nodes, plan));
    case 'condition':
      return localEvaluator(node, { accuses: accusers.has(node) || (nodes !== plan.nodes && feedsBlock(plan, node)) });
    case 'excerpt':
      return excerptStep(node, nodes, plan);
    default:
      return localEvaluator(node);
  }
}

function dataStep(node: DataNode, plan: FlowPlan): Evaluator {
  // It passes on a text as it is, with its tool calls or its request.
  if (node.operation === 'choose') return (inputs) => inputs[chosenIndex(asJson(inputs[0] as Value))] as Value;
  const evaluate = dataEvaluator(node, plan.max_records);
  if (node.operation === 'join') return (inputs) => asResult(evaluate(inputs.map(asJson)));
  const isJudged = node.operation === 'select' || (node.operation === 'filter' && node.inputs.length > 1);
  if (!isJudged) return (inputs) => evaluate(inputs.map(asJson));
  return (inputs, { nodes }) => {
    const values: Json[] = inputs.map(asJson);
    // A decision that gave no answers passed its input on, and data is never read as a verdict.
    const judge = nodes[node.inputs[1] as number] as NodeRun;
    if (judge.node.kind === 'decision' && judge.status !== 'ok')
      values[1] = values[0]?.type === 'array' ? NO_ANSWERS.array : NO_ANSWERS.object;
    return evaluate(values);
  };
}
