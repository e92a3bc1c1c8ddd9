/** An order of the nodes that comes from what they are and how they are wired, so that identity ignores the drawing. */
import { createHash } from 'node:crypto';
import type { Node } from './graph.ts';

const digest = (parts: unknown) => createHash('sha256').update(JSON.stringify(parts)).digest('base64');
const byText = (a: string, b: string) => Number(a > b) - Number(a < b);

/**
 * Sorts nodes that are given with sources first. Equal nodes differ by what reads them or their sources; those that
 * even this cannot tell apart are, but for contrived symmetries, interchangeable, and go by id.
 */
export function sortByContent(ordered: readonly Node[]): Node[] {
  const upstream = withSources(ordered, ({ kind, data }) => [kind, data]);
  const readers = new Map(ordered.map((node): [Node, string[]] => [node, []]));
  const downstream = new Map<Node, string>();
  for (const node of ordered.toReversed()) {
    const mark = digest([upstream.get(node), readers.get(node)?.sort()]);
    downstream.set(node, mark);
    for (const [port, wire] of node.wires) if (wire) readers.get(wire.source)?.push(`${mark} ${port} ${wire.port}`);
  }
  const whole = withSources(ordered, (node) => downstream.get(node));
  const keyOf = (node: Node) => `${upstream.get(node)}${whole.get(node)}${node.id}`;
  return ordered.toSorted((a, b) => byText(keyOf(a), keyOf(b)));
}

function withSources(ordered: readonly Node[], describe: (node: Node) => unknown): Map<Node, string> {
  const marks = new Map<Node, string>();
  for (const node of ordered) {
    const wires = [...node.wires].map(([port, wire]) => `${port} ${wire?.port} ${wire && marks.get(wire.source)}`);
    marks.set(node, digest([describe(node), wires.sort()]));
  }
  return marks;
}
