import { type OnMove, useReactFlow } from '@xyflow/react';
import { type RefObject, useEffect, useRef } from 'react';

export const FIT = { padding: '28px', maxZoom: 1 } as const;
const MARGIN = 24;

/** Keeps all nodes in view until the author pans or zooms, and the selected node clear of its form. */
export function useFraming(surface: RefObject<HTMLElement | null>, count: number, selected: string | undefined) {
  const view = useReactFlow();
  const steered = useRef(false);
  useEffect(() => {
    if (count > 0 && !steered.current) view.fitView(FIT);
  }, [view, count]);
  useEffect(() => {
    if (selected === undefined || !surface.current) return;
    const { x, y, zoom } = view.getViewport();
    const box = view.getNodesBounds([selected]);
    const hidden = x + (box.x + box.width) * zoom + MARGIN - surface.current.clientWidth;
    if (hidden > 0) view.setViewport({ x: x - hidden, y, zoom });
  }, [view, surface, selected]);

  const steer = () => {
    steered.current = true;
  };
  const onMove: OnMove = (byAuthor) => byAuthor && steer();
  return { steer, onMove };
}
