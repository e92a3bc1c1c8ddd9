/** The rules that tie a node's settings to its wires and to the gateway's models. */
import { quote } from '../../errors.ts';
import { isTimeZone } from '../../gateway/facts.ts';
import { toPointer } from '../../json/error.ts';
import type { Diagnostics } from '../diagnostics.ts';
import type { Compiled, Surroundings } from '../types.ts';
import { constantOf, type Node, type NodeOf, type Path } from './graph.ts';

type Report = (message: string, member?: string) => void;

export function checkSettings(node: Node, diagnostics: Diagnostics): void {
  const report: Report = (message, member) =>
    diagnostics.add(member ? [...node.dataPath, member] : node.path, message, { node: node.id });
  const named = node.wires.has('model_name');
  if (node.kind === 'model' && !named && !node.data.proxyName && !node.data.passthrough)
    report('a model needs "proxyName", "passthrough" or a wire to the port "model_name"');
  if (node.kind === 'model_fallback' && !named && !node.data.models.some(Boolean))
    report('a fallback needs "models" or a wire to the port "model_name"');
  if (node.kind === 'llm-classifier' && !named && !node.data.model)
    report('a classifier needs "model" or a wire to the port "model_name"');
  if (node.kind === 'value' && constantOf(node.data) === undefined)
    report(`${quote(node.data.value)} is not a ${node.data.portType}`, 'value');
  if (node.kind === 'compare') checkCompare(node, report);
  if (node.kind === 'math') checkMath(node, report);
  if (node.kind === 'context' && !isTimeZone(node.data.timezone)) {
    const zones = Intl.supportedValuesOf('timeZone');
    diagnostics.unknown([...node.dataPath, 'timezone'], 'time zone', node.data.timezone, zones, node.id);
  }
}

function checkCompare({ wires, data: { op = 'eq', expected } }: NodeOf<'compare'>, report: Report): void {
  if (wires.has('value') === wires.has('text')) report('exactly one of the ports "value" and "text" must be wired');
  else if (wires.has('text')) {
    if (op !== 'eq' && op !== 'ne') report(`text is compared with "eq" or "ne", not ${quote(op)}`, 'op');
    if (!expected?.trim()) report('"expected" must hold the text to compare with', 'expected');
    if (wires.has('threshold')) report('the port "threshold" goes with "value", not with "text"');
  }
}

/** The wired ports of a `math` node, each with the weight at its position. */
export function operandsOf({ wires, data }: NodeOf<'math'>): { port: string; weight: number }[] {
  return ['a', 'b', 'c', 'd']
    .map((port, position) => ({ port, weight: data.weights[position] ?? 1 }))
    .filter(({ port }) => wires.has(port));
}

function checkMath(node: NodeOf<'math'>, report: Report): void {
  const operands = operandsOf(node);
  if (operands.length === 0) report('at least one of the ports "a", "b", "c" and "d" must be wired');
  else if (node.data.op === 'weighted' && operands.reduce((sum, { weight }) => sum + weight, 0) === 0)
    report('the weights of the wired ports add up to 0', 'weights');
}

interface Name {
  model: string;
  path: Path;
  owner: Node;
}

/** Checks every model name that the document fixes, and returns those that are routes. */
export function checkModels(
  nodes: readonly Node[],
  { resolve, modelNames }: Surroundings,
  diagnostics: Diagnostics,
): Compiled['references'] {
  const references = [];
  for (const node of nodes) {
    for (const { model, path, owner } of namesOf(node)) {
      const [chat, decides] = [resolve(model, 'chat'), resolve(model, 'decisions')];
      const report = (message: string) => diagnostics.add(path, `${quote(model)} ${message}`, { node: owner.id });
      if (!chat && !decides) {
        // A `model_ref` reports its own name, and a `value` is by definition unchecked.
        if (owner === node) diagnostics.unknown(path, 'model', model, modelNames, node.id);
      } else if (node.kind === 'llm-classifier') {
        if (chat === 'route' && !decides) report(`is a route, but the classifier ${quote(node.id)} needs a real model`);
      } else if (node.kind !== 'model_ref') {
        if (!chat) report(`only makes decisions, but ${quote(node.id)} needs a chat model`);
        else if (chat === 'route' && node.kind === 'model') references.push({ model, path: toPointer(path) });
        else if (chat === 'route') report(`is a route, but the fallback ${quote(node.id)} takes only real models`);
      }
    }
  }
  return references;
}

function namesOf(node: Node): Name[] {
  const own = (model: string | undefined, ...steps: Path) =>
    model ? [{ model, path: [...node.dataPath, ...steps], owner: node }] : [];
  const named = node.wires.has('model_name');
  switch (node.kind) {
    case 'model_ref':
      return own(node.data.proxyName, 'proxyName');
    case 'model':
      return named ? wiredNames(node) : own(node.data.passthrough ? undefined : node.data.proxyName, 'proxyName');
    case 'llm-classifier':
      return named ? wiredNames(node) : own(node.data.model, 'model');
    case 'model_fallback':
      return [...wiredNames(node), ...node.data.models.flatMap((model, index) => own(model, 'models', index))];
    default:
      return [];
  }
}

/** The nodes whose value may arrive on the port `model_name`, through any number of selects. */
function nameSources(node: Node): Node[] {
  const sources = new Set([node.wires.get('model_name')?.source]);
  for (const owner of sources) {
    if (owner?.kind === 'select')
      sources.add(owner.wires.get('when_true')?.source).add(owner.wires.get('when_false')?.source);
  }
  return [...sources].flatMap((owner) => (owner && owner.kind !== 'select' ? owner : []));
}

function constantName(owner: Node): Name[] {
  if (owner.kind === 'model_ref') return namesOf(owner);
  if (owner.kind !== 'value' || !owner.data.value) return [];
  return [{ model: owner.data.value, path: [...owner.dataPath, 'value'], owner }];
}

const wiredNames = (node: Node) => nameSources(node).flatMap(constantName);

/** Whether the port `model_name` may get an empty string. */
export const mayNameNothing = (node: Node) => nameSources(node).some((owner) => constantName(owner).length === 0);
