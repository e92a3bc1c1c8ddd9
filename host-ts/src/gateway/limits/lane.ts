/** A lane may run this far ahead of its half of the time before its light requests take turns too. */
export const BURST_MS = 50;
const MAX_DEBT_MS = 2000;
/** How long the time that a lane has had counts against it. */
const MEMORY_MS = 2000;

export interface Waiter {
  holder: object;
  steps: number;
  start(): void;
}

/** Work that is judged together: one key's heavy requests, or its light ones. */
export class Lane {
  readonly waiting: Waiter[] = [];
  readonly isHeavy: boolean;
  /** The requests of its key, light and heavy. */
  readonly key: { readonly requests: number };
  /** When the time that it has used would be half of all. */
  #evenAt = 0;
  #usedMs = 0;
  #usedAt = 0;
  #slowUntil = 0;

  constructor(key: Lane['key'], isHeavy: boolean) {
    this.key = key;
    this.isHeavy = isHeavy;
  }

  get isAhead(): boolean {
    if (this.#evenAt === 0) return false;
    const lead = this.#evenAt - performance.now();
    if (lead < 0) this.#evenAt = 0;
    return lead > BURST_MS;
  }

  /** Whether its next stretch may well be a long one. */
  get isSlow(): boolean {
    return this.isHeavy || (this.#slowUntil > 0 && performance.now() < this.#slowUntil);
  }

  /** The time that it has had, of which the older counts for less. */
  recentMs(now: number): number {
    return this.#usedMs * Math.exp((this.#usedAt - now) / MEMORY_MS);
  }

  charge(ms: number): void {
    const now = performance.now();
    this.#evenAt = Math.min(Math.max(this.#evenAt, now - ms) + 2 * ms, now + MAX_DEBT_MS);
    this.#usedMs = this.recentMs(now) + ms;
    this.#usedAt = now;
    if (ms > BURST_MS) this.#slowUntil = now + MEMORY_MS;
  }
}
