import type { Node, XYPosition } from '@xyflow/react';

const ROOM = { width: 220, height: 140 };
/** What became of a node in a run is written below it. */
const CLEARANCE = { above: 12, below: 30 };

/** The first place at or below `wanted` where a new node covers no other. */
export function freeSpot(wanted: XYPosition, nodes: Node[]): XYPosition {
  const column = nodes.filter(({ position }) => Math.abs(position.x - wanted.x) < ROOM.width);
  let { y } = wanted;
  for (const { position, measured } of column.sort((a, b) => a.position.y - b.position.y)) {
    if (position.y < y + ROOM.height) y = Math.max(y, position.y + (measured?.height ?? ROOM.height) + 40);
  }
  return { x: wanted.x, y };
}

/** A level stretch that takes a wire past the nodes between its ends, if any is in its way. */
export function detour(from: XYPosition, to: XYPosition, nodes: Node[]) {
  const between = nodes
    .filter(({ position: { x }, measured }) => x > from.x && x + (measured?.width ?? 0) < to.x)
    .map(({ position: { x, y }, measured }) => ({
      left: x,
      right: x + (measured?.width ?? 0),
      top: y - CLEARANCE.above,
      bottom: y + (measured?.height ?? 0) + CLEARANCE.below,
    }));
  const [high, low] = [Math.min(from.y, to.y), Math.max(from.y, to.y)];
  if (!between.some(({ top, bottom }) => top < low && bottom > high)) return undefined;

  let [over, under] = [from.y, from.y];
  for (const { top, bottom } of between.sort((a, b) => b.top - a.top)) if (top < over && over < bottom) over = top;
  for (const { top, bottom } of between.reverse()) if (top < under && under < bottom) under = bottom;
  const climb = (y: number) => Math.abs(y - from.y) + Math.abs(y - to.y);
  return {
    left: Math.min(...between.map(({ left }) => left)),
    right: Math.max(...between.map(({ right }) => right)),
    y: climb(over) <= climb(under) ? over : under,
  };
}
