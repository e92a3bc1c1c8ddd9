import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AVAILABLE_BYTES } from './memory-bounds.ts';

const TOLERATED_BYTES = AVAILABLE_BYTES / 16;

let collect: (() => void) | undefined;
let leastBytes = 0;

function bytesInUse(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/**
 * V8 lets dead strings fill the whole heap, and dead buffers lie beside it, so what heavy requests leave behind would count
 * against a container's limit several times over. Call this between their turns.
 */
export function collectGarbageIfPiledUp(): void {
  const bytes = bytesInUse();
  leastBytes = Math.min(leastBytes || bytes, bytes);
  if (bytes - leastBytes < TOLERATED_BYTES) return;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
  }
  collect();
  leastBytes = bytesInUse();
}
