/** Reads the nodes and edges of a document. Editors add members of their own, which are ignored. */
import * as z from 'zod';
import { quote } from '../../errors.ts';
import type { Json } from '../../json/json.ts';
import type { Diagnostics } from '../diagnostics.ts';
import { isSlip } from '../slips.ts';
import type { Surroundings } from '../types.ts';
import type { Node, Path } from './graph.ts';
import { NODE_TYPES, type NodeType, STOCK_PLUGINS } from './node-types.ts';

const MAX_NODES = 512;
const MAX_EDGES = 4096;

const name = z.string().min(1);
const envelope = z.object({ version: z.literal(['1', 1]).nullish() });
const graphShape = z.object({
  nodes: z.array(z.unknown()).max(MAX_NODES),
  edges: z.array(z.unknown()).max(MAX_EDGES).nullish(),
});
const nodeShape = z.object({ id: name, type: name, data: z.looseObject({ label: z.string().nullish() }).nullish() });
const edgeShape = z.object({ source: name, sourcePort: name, target: name, targetPort: name });

const TYPES = new Map<string, NodeType>(Object.entries(NODE_TYPES));
const STOCK = new Map<string, NodeType>(Object.entries(STOCK_PLUGINS));

/** Undefined when the document has no graph to speak of. */
export function readGraph(document: Json, { plugins }: Surroundings, diagnostics: Diagnostics): Node[] | undefined {
  const wrapped = document.get('graph');
  const [graph, root] = wrapped ? [wrapped, ['graph']] : [document, []];
  diagnostics.parse(envelope, { version: document.get('version')?.decode() }, []);
  const lists = diagnostics.parse(graphShape, graph.decode(), root);
  if (!lists) return undefined;

  const items = graph.get('nodes')?.items() ?? [];
  const nodes = new Map<string, Node>();
  for (const [index, item] of items.entries()) {
    const node = readNode(item, [...root, 'nodes', index], plugins, diagnostics);
    if (node && nodes.has(node.id))
      diagnostics.add([...node.path, 'id'], `the id ${quote(node.id)} is used twice`, { node: node.id });
    else if (node) nodes.set(node.id, node);
  }
  for (const type of ['generator', 'sink']) {
    const found = [...items.entries()].filter(([, item]) => item.get('type')?.is(type));
    if (found.length === 0) diagnostics.add([...root, 'nodes'], `the pipeline has no ${type} node`);
    for (const [index, item] of found.slice(1))
      diagnostics.add([...root, 'nodes', index], `a pipeline has only one ${type}`, { node: item.get('id')?.string() });
  }
  const ids = [...nodes.keys()];
  for (const [index, edge] of (lists.edges ?? []).entries())
    readEdge(edge, [...root, 'edges', index], { nodes, ids }, diagnostics);
  return [...nodes.values()];
}

/** Forms save a field that was left blank as null or as an empty string. */
function filledIn(members: object = {}): object {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== null && value !== ''));
}

/** The same for the rows of a list, such as categories. */
function withRowsFilledIn(members: object): object {
  const row = (item: unknown) => (item?.constructor === Object ? filledIn(item) : item);
  return Object.fromEntries(
    Object.entries(members).map(([key, value]) => [key, Array.isArray(value) ? value.map(row) : value]),
  );
}

/** Drops an editor's own members. One that may be meant for a missing setting stays, to be refused by name. */
function withoutExtras(members: Record<string, unknown>, { data: { shape } }: NodeType): object {
  const missing = Object.keys(shape).filter((setting) => !Object.hasOwn(members, setting));
  const isMeant = (key: string) => missing.some((setting) => isSlip(key, setting) || key.startsWith(setting));
  return Object.fromEntries(Object.entries(members).filter(([key]) => Object.hasOwn(shape, key) || isMeant(key)));
}

function readNode(
  item: Json,
  path: Path,
  plugins: Surroundings['plugins'],
  diagnostics: Diagnostics,
): Node | undefined {
  const id = item.get('id')?.string();
  const shape = diagnostics.parse(nodeShape, item.decode(), path, id);
  if (!id) return undefined;
  const { label, ...members } = shape?.data ?? {};
  const faulty: Node = {
    kind: 'faulty',
    id,
    label: label || undefined,
    path,
    dataPath: [...path, 'data'],
    wires: new Map(),
  };
  if (!shape) return faulty;
  const typed = (kind: string, type: NodeType, given: object | undefined, dataPath: Path): Node => {
    const data = diagnostics.parse(type.data, withRowsFilledIn(filledIn(given)), dataPath, id);
    if (data) return { ...faulty, kind, data, dataPath, ports: type } as Node;
    return { ...faulty, ports: kind === 'trace' || kind === 'plugin' ? undefined : type };
  };

  const type = TYPES.get(shape.type);
  if (!type) {
    diagnostics.unknown([...path, 'type'], 'node type', shape.type, [...TYPES.keys()], id);
    return faulty;
  }
  const node = typed(shape.type, type, withoutExtras(members, type), faulty.dataPath);
  if (node.kind === 'value') node.ports = { inputs: {}, outputs: { value: { type: node.data.portType } } };
  if (node.kind === 'trace') {
    const declared = node.data.inputs.map(({ name, portType }) => [name, { type: portType ?? 'any' }]);
    node.ports = { inputs: { ...type.inputs, ...Object.fromEntries(declared) }, outputs: {} };
  }
  if (node.kind !== 'plugin') return node;

  const { pluginName, config } = node.data;
  const stock = STOCK.get(pluginName);
  if (stock) return typed(pluginName, stock, config, [...node.dataPath, 'config']);
  const ports = plugins.get(pluginName);
  if (ports) return { ...node, ports, config: config && item.get('data')?.get('config') };
  diagnostics.unknown([...node.dataPath, 'pluginName'], 'plugin', pluginName, [...STOCK.keys(), ...plugins.keys()], id);
  return faulty;
}

function readEdge(
  given: unknown,
  path: Path,
  { nodes, ids }: { nodes: ReadonlyMap<string, Node>; ids: readonly string[] },
  diagnostics: Diagnostics,
): void {
  const edge = diagnostics.parse(edgeShape, given, path);
  if (!edge) return;
  const end = (side: 'source' | 'target', direction: 'output' | 'input') => {
    const [node, port] = [nodes.get(edge[side]), edge[`${side}Port`]];
    if (!node) diagnostics.unknown([...path, side], 'node', edge[side], ids, nodes.get(edge.target)?.id);
    const ports = node?.ports?.[`${direction}s`];
    if (!ports || Object.hasOwn(ports, port)) return node;
    diagnostics.unknown([...path, `${side}Port`], `${direction} port`, port, Object.keys(ports), edge[side]);
    return undefined;
  };
  const [source, target] = [end('source', 'output'), end('target', 'input')];
  if (target?.wires.has(edge.targetPort))
    diagnostics.add([...path, 'targetPort'], `the port ${quote(edge.targetPort)} is wired twice`, { node: target.id });
  else target?.wires.set(edge.targetPort, source && { source, port: edge.sourcePort, path });
}
