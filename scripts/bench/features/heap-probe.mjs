/** Preloaded into a server. One connection to its socket begins a watch; the next gets the peak rise of heap and buffers. */
import { createServer } from 'node:net';
import { GCProfiler, getHeapStatistics } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

function held() {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

let profiler;
let base;

function begin() {
  // The second collection waits for the buffers that the first one frees.
  globalThis.gc();
  globalThis.gc();
  profiler = new GCProfiler();
  profiler.start();
  base = held();
  return 0;
}

function end() {
  const now = held();
  const before = profiler.stop().statistics.map(({ beforeGC }) => beforeGC.heapStatistics);
  profiler = undefined;
  return Math.max(now, ...before.map((heap) => heap.usedHeapSize + heap.externalMemory)) - base;
}

if (isMainThread) createServer((socket) => socket.end(String(profiler ? end() : begin()))).listen('heap.sock');
