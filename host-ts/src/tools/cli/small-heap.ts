import { constants, type PerformanceEntry, PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { AVAILABLE_BYTES } from '../../gateway/limits/memory-bounds.ts';
import type { Monitor } from '../../ops/monitor.ts';

/** Of each half of the young generation. V8 would go on to 16 MB or more, which makes a small chat no cheaper. */
const YOUNG_BYTES = 4 * 2 ** 20;
/** How far the old generation may outgrow what is alive before it is collected. */
const OLD_GROWTH_PERCENT = 60;
/** The most that V8 allows. Left to itself it allows little where the growth is in buffers, as it is with large bodies. */
const FREE_GROWTH_PERCENT = 300;
/**
 * So many full collections for so few requests make memory the cheaper of the two. They are counted and not timed, since they do
 * most of their work on other threads.
 */
const COSTLY_RUN = { collections: 8, requests: 640, withinMs: 5000 };
/** How long the heap may then grow. */
const FREE_MS = 60_000;
/** An operator who allows less than this wants the memory more. */
const LEAST_ROOMY_BYTES = 2 ** 30;
/** The last V8 that is known to have these flags. One that lacks a flag complains on standard error. */
const LAST_KNOWN_V8 = 13;

const isFull = (collection: PerformanceEntry & { detail?: { kind: number } }) =>
  collection.detail?.kind === constants.NODE_PERFORMANCE_GC_MAJOR;

function youngBytes(): number {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return young ? young.space_used_size + young.space_available_size : 0;
}

/**
 * Keeps V8 from holding far more memory than the server uses. The heap's sizes can be given only on Node's command line,
 * which is not ours, so this steers how they grow. An operator who gives a size there gets that.
 */
export function keepHeapSmall(monitors: Monitor[]): void {
  const given = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
  if (/semi.space|heap.growing/.test(given) || Number.parseInt(process.versions.v8, 10) > LAST_KNOWN_V8) return;
  let freeUntil = 0;
  let requests = 0;
  const run: { at: number; requests: number }[] = [];
  const hasRoom = AVAILABLE_BYTES >= LEAST_ROOMY_BYTES;
  monitors.push({ onRequest: () => void requests++ });
  const steer = () => {
    const isFree = hasRoom && performance.now() < freeUntil;
    // V8 shrinks the young generation in a quiet spell, and then it must be able to grow back.
    const factor = isFree || youngBytes() < 0.75 * YOUNG_BYTES ? 2 : 1;
    const flags = [
      `--semi-space-growth-factor=${factor}`,
      `--heap-growing-percent=${isFree ? FREE_GROWTH_PERCENT : OLD_GROWTH_PERCENT}`,
      // Waking other threads takes longer than collecting so little.
      isFree ? '--parallel-scavenge' : '--no-parallel-scavenge',
    ];
    // Each time, since the start of any worker thread sets the factor back to 2.
    setFlagsFromString(flags.join(' '));
  };
  // V8 may double the young generation at its very next collection.
  steer();
  new PerformanceObserver((collections) => {
    for (const { startTime: at } of collections.getEntries().filter(isFull)) {
      const first = run.push({ at, requests }) > COSTLY_RUN.collections && run.shift();
      if (first && at - first.at < COSTLY_RUN.withinMs && requests - first.requests < COSTLY_RUN.requests)
        freeUntil = at + FREE_MS;
    }
    steer();
  }).observe({ type: 'gc' });
}
