/** Places the nodes from left to right. */
import { Graph, layout } from '@dagrejs/dagre';
import type { Diagram, DiagramNode } from './types.ts';

/** `x` and `y` are of the top left corner. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const GAP = 30;
const [COLUMN_GAP, LABELLED_COLUMN_GAP] = [70, 130];

function sizeOf({ inputs, outputs }: DiagramNode) {
  return { width: 200, height: 58 + 20 * Math.max(inputs.length, outputs.length) };
}

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

function automatic({ nodes, wires }: Diagram): Box[] {
  const ranksep = wires.some(({ label }) => label) ? LABELLED_COLUMN_GAP : COLUMN_GAP;
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: GAP, ranksep });
  // Dagre keeps its nodes in plain objects, where an id such as "constructor" is not safe.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  for (const [index, node] of nodes.entries()) graph.setNode(`n${index}`, sizeOf(node));
  for (const { source, target } of wires) {
    const [from, to] = [keys.get(source), keys.get(target)];
    if (from && to && from !== to) graph.setEdge(from, to, {});
  }
  layout(graph);
  return nodes.map((_, index) => {
    const { x, y, width, height } = graph.node(`n${index}`);
    return { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height };
  });
}

/** A node stays where its author put it, and the others move down out of its way. */
export function layOut(diagram: Diagram): Map<string, Box> {
  const { nodes } = diagram;
  const pinned = nodes.map((node) => node.position && { ...node.position, ...sizeOf(node) });
  const taken = pinned.filter((box) => box !== undefined);
  const proposed = taken.length < nodes.length ? automatic(diagram) : taken;
  const settle = (box: Box): Box => {
    for (const other of taken.sort((a, b) => a.y - b.y)) if (overlap(box, other)) box.y = other.y + other.height + GAP;
    taken.push(box);
    return box;
  };
  return new Map(nodes.map(({ id }, index) => [id, pinned[index] ?? settle(proposed[index] as Box)]));
}
