import { work } from '../../base/json/work.ts';
import { BURST_MS, type Lane, type Waiter } from './lane.ts';

/** Within its turn, a request may begin further work for this long. */
const SLICE_MS = 10;
/** After a longer stretch the event loop is left to light requests, which need several passes of it to get through. */
const LONG_MS = 20;
const MAX_REST_MS = 100;
/** Enough to read the sockets, and so to learn who is waiting. */
const PAUSE_MS = 2;

/**
 * Shares out the event loop. A turn is a task of its own, so all that follows from it without waiting, promises included,
 * is timed and bounded as one request's work, and sockets are read between any two. Time here is real, since it is the processor's.
 */
export class Turns {
  readonly #lanes = new Set<Lane>();
  readonly #othersAreWaiting: (lane: Lane) => boolean;
  readonly #tidy: (() => void) | undefined;
  #holder: object | undefined;
  #startedAt = 0;
  #isRunning = false;
  #msSincePause = 0;
  /** What requests have done without a turn in this pass of the event loop. */
  #freeMs = 0;
  #restFrom = 0;
  #restMs = 0;

  /** `tidy` is work of nobody's, which is done between turns. */
  constructor(othersAreWaiting: (lane: Lane) => boolean, tidy?: () => void) {
    this.#othersAreWaiting = othersAreWaiting;
    this.#tidy = tidy;
  }

  isHeldBy(holder: object): boolean {
    return this.#holder === holder;
  }

  get hasTimeLeft(): boolean {
    return performance.now() - this.#startedAt < SLICE_MS;
  }

  /** In a crowded pass all take turns, since several keys can fill the time with none of them ahead. */
  needsTurn(lane: Lane): boolean {
    return lane.isHeavy || lane.isAhead || this.#freeMs > BURST_MS || this.#mustRest(lane);
  }

  /** For work that was done without a turn. */
  charge(lane: Lane, ms: number): void {
    lane.charge(ms);
    this.#restAfter(ms);
    if (this.#freeMs === 0) {
      setImmediate(() => {
        this.#freeMs = 0;
      });
    }
    this.#freeMs += ms;
  }

  /** `steps` bounds the turn's work on JSON. */
  take(lane: Lane, holder: object, steps: number): Promise<void> {
    return new Promise((start) => {
      lane.waiting.push({ holder, steps, start });
      this.#lanes.add(lane);
      if (!this.#isRunning) this.#schedule();
    });
  }

  #restAfter(ms: number): void {
    if (ms < LONG_MS) return;
    this.#restFrom = performance.now();
    this.#restMs = Math.min(ms, MAX_REST_MS);
  }

  /** Two long stretches with no rest between them would be one to a request that waits. */
  #mustRest(lane: Lane): boolean {
    if (!lane.isSlow) return false;
    const rested = performance.now() - this.#restFrom;
    return rested < PAUSE_MS || (rested < this.#restMs && this.#othersAreWaiting(lane));
  }

  readonly #schedule = (): void => {
    this.#isRunning = true;
    let lane: Lane | undefined;
    // Node runs the promises that the first callback settles before it calls the second.
    setImmediate(() => {
      lane = this.#begin();
    });
    setImmediate(() => {
      if (lane) this.#end(lane);
      else if (this.#lanes.size > 0) setTimeout(this.#schedule, PAUSE_MS);
      else this.#isRunning = false;
    });
  };

  #begin(): Lane | undefined {
    let lane = this.#next();
    if (!lane && this.#lanes.size > 0) return undefined;
    const before = performance.now();
    this.#tidy?.();
    const tidyingMs = performance.now() - before;
    this.#restAfter(tidyingMs);
    if (tidyingMs >= LONG_MS) lane = this.#next();
    if (!lane) return undefined;
    const { holder, steps, start } = lane.waiting.shift() as Waiter;
    if (lane.waiting.length === 0) this.#lanes.delete(lane);
    this.#holder = holder;
    this.#startedAt = performance.now();
    work.stepsLeft = steps;
    start();
    return lane;
  }

  /** Of the lanes that need not rest, the one that has had the least time of late. */
  #next(): Lane | undefined {
    const now = performance.now();
    let first: Lane | undefined;
    for (const lane of this.#lanes)
      if ((!first || lane.recentMs(now) < first.recentMs(now)) && !this.#mustRest(lane)) first = lane;
    return first;
  }

  #end(lane: Lane): void {
    const ms = performance.now() - this.#startedAt;
    work.stepsLeft = Number.POSITIVE_INFINITY;
    this.#holder = undefined;
    lane.charge(ms);
    this.#restAfter(ms);
    this.#msSincePause += ms;
    if (this.#msSincePause < LONG_MS) this.#schedule();
    else {
      this.#msSincePause = 0;
      // Even short turns need a pause, or a new connection would wait a turn for each one that came before it.
      setTimeout(this.#schedule, PAUSE_MS);
    }
  }
}
