import type { Node, XYPosition } from '@xyflow/react';

const ROOM = { width: 220, height: 140 };

/** The first place at or below `wanted` where a new node covers no other. */
export function freeSpot(wanted: XYPosition, nodes: Node[]): XYPosition {
  const column = nodes.filter(({ position }) => Math.abs(position.x - wanted.x) < ROOM.width);
  let { y } = wanted;
  for (const { position, measured } of column.sort((a, b) => a.position.y - b.position.y)) {
    if (position.y < y + ROOM.height) y = Math.max(y, position.y + (measured?.height ?? ROOM.height) + 40);
  }
  return { x: wanted.x, y };
}
