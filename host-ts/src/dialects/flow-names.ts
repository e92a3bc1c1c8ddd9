/** The core knows no configuration, so the models and plugins that a hand-written flow names are checked here. */
import type { Fault } from '../core/types.ts';
import { didYouMean, nearestName, quote } from '../errors.ts';
import { toPointer } from '../json/error.ts';
import type { Json } from '../json/json.ts';
import type { Compiled, Origin, Ports, Surroundings } from './types.ts';

type Report = (steps: PropertyKey[], message: string, unknown?: { name: string; known: readonly string[] }) => void;

/** Skips whatever is malformed, which admission reports. */
export function readFlow(document: Json, surroundings: Surroundings): Compiled & { faults: Fault[] } {
  const nodes = document.items()[1]?.members() ?? new Map<string, Json>();
  const origins = new Map<string, Origin>();
  const references: { model: string; path: string }[] = [];
  const faults: Fault[] = [];
  for (const [label, node] of nodes) {
    const path = toPointer([1, label]);
    origins.set(label, { node: label, path });
    const report: Report = (steps, message, unknown) =>
      faults.push({
        node: label,
        path: path + toPointer(steps),
        message: message + (unknown ? didYouMean(unknown.name, unknown.known) : ''),
        suggestion: unknown && nearestName(unknown.name, unknown.known),
      });
    const kind = node.get('kind')?.string();
    if (kind === 'model') {
      for (const { model, steps } of checkTargets(node, surroundings, report))
        references.push({ model, path: path + toPointer(steps) });
    } else if (kind === 'classify') checkClassifier(node, surroundings, report);
    else if (kind === 'plugin') checkPlugin(node, surroundings.plugins, report);
    else if (kind === 'port') {
      const source = nodes.get(node.get('inputs')?.items()[0]?.string() ?? '');
      if (source?.get('kind')?.is('plugin')) checkOutput(node, source, surroundings.plugins, report);
    }
  }
  return { flow: document.raw(), origins, references, embeds: false, faults };
}

/** Returns the targets that are routes. */
function checkTargets(node: Json, { resolve, modelNames }: Surroundings, report: Report) {
  return (node.get('targets')?.items() ?? []).flatMap((target, index) => {
    const steps = target.type === 'object' ? ['targets', index, 'model'] : ['targets', index];
    const model = (target.get('model') ?? target).string();
    if (!model) return [];
    const found = resolve(model, 'chat');
    if (!found) report(steps, `no chat model is named ${quote(model)}`, { name: model, known: modelNames });
    if (found !== 'route') return [];
    if (node.get('allow_routes')?.boolean() !== false) return [{ model, steps }];
    report(steps, `${quote(model)} is a route, and "allow_routes" is false`);
    return [];
  });
}

function checkClassifier(node: Json, { resolve, modelNames }: Surroundings, report: Report): void {
  const name = node.get('target')?.string();
  if (!name || resolve(name, 'decisions')) return;
  const found = resolve(name, 'chat');
  if (found === 'route') report(['target'], `${quote(name)} is a route, and a classifier needs a real model`);
  if (!found) report(['target'], `no decision or chat model is named ${quote(name)}`, { name, known: modelNames });
}

function checkPlugin(node: Json, plugins: ReadonlyMap<string, Ports>, report: Report): void {
  const name = node.get('plugin')?.string();
  if (!name) return;
  const inputs = plugins.get(name)?.inputs;
  if (!inputs) {
    report(['plugin'], `no plugin is named ${quote(name)}`, { name, known: [...plugins.keys()] });
    return;
  }
  const known = Object.keys(inputs);
  const given = (node.get('ports')?.items() ?? []).map((port) => port.string());
  for (const [index, port] of given.entries()) {
    if (port === undefined || known.includes(port)) continue;
    report(['ports', index], `the plugin ${quote(name)} has no input ${quote(port)}`, { name: port, known });
  }
  for (const port of known) {
    if (inputs[port]?.required && !given.includes(port))
      report(['ports'], `the plugin ${quote(name)} needs its input ${quote(port)}`);
  }
}

function checkOutput(node: Json, source: Json, plugins: ReadonlyMap<string, Ports>, report: Report): void {
  const name = source.get('plugin')?.string() ?? '';
  const outputs = plugins.get(name)?.outputs;
  const port = node.get('port')?.string();
  if (!outputs || !port || Object.hasOwn(outputs, port)) return;
  const known = Object.keys(outputs);
  report(['port'], `the plugin ${quote(name)} has no output ${quote(port)}`, { name: port, known });
}
