import type { Clock } from '../../base/time/clock.ts';

/** What an entry takes besides its characters: its record, its strings' headers, and its part of a table that is half empty. */
export const ENTRY_BYTES = 224;
const SWEEP_MS = 60_000;

interface Entry {
  text: string;
  bytes: number;
  usedAt: number;
}

/** One character outside ASCII may double a string. */
const memoryOf = (text: string) => (Buffer.byteLength(text) === text.length ? 1 : 2) * text.length;

/** A string may be a tree of those that it was joined from, or a slice that keeps a far longer one alive. */
const ownCopy = (text: string) => (text.isWellFormed() ? Buffer.from(text).toString() : structuredClone(text));

class Share {
  bytes = 0;
  /** The least recently used first. */
  readonly entries = new Map<string, Entry>();
}

/** Texts by account. When it is full, the account that holds most loses its oldest, so none can crowd out another. */
export class FairCache {
  readonly #shares = new Map<string, Share>();
  readonly #clock: Clock;
  readonly #mostBytes: number;
  readonly #keepMs: number;
  #bytes = 0;
  #sweepAt = 0;

  constructor(clock: Clock, mostBytes: number, keepMs: number) {
    this.#clock = clock;
    this.#mostBytes = mostBytes;
    this.#keepMs = keepMs;
  }

  get(account: string, key: string): string | undefined {
    const share = this.#shares.get(account);
    const entry = share?.entries.get(key);
    if (!share || !entry) return undefined;
    const now = this.#clock.now();
    if (entry.usedAt + this.#keepMs <= now) return undefined;
    entry.usedAt = now;
    share.entries.delete(key);
    share.entries.set(key, entry);
    return entry.text;
  }

  take(account: string, key: string): string | undefined {
    const text = this.get(account, key);
    if (text !== undefined) this.#drop(this.#shares.get(account) as Share, key);
    return text;
  }

  set(account: string, key: string, text: string): void {
    const bytes = memoryOf(key) + memoryOf(text) + ENTRY_BYTES;
    if (bytes > this.#mostBytes / 2) return;
    const now = this.#clock.now();
    if (now >= this.#sweepAt) this.#sweep(now);
    const share = this.#shares.get(account) ?? new Share();
    this.#shares.set(account, share);
    this.#drop(share, key);
    share.entries.set(ownCopy(key), { text: ownCopy(text), bytes, usedAt: now });
    share.bytes += bytes;
    this.#bytes += bytes;
    while (this.#bytes > this.#mostBytes) this.#trimLargest();
  }

  /** A sixteenth at a time, so that a full cache does not search the accounts for every text. */
  #trimLargest(): void {
    const largest = [...this.#shares.values()].reduce((a, b) => (b.bytes > a.bytes ? b : a));
    const target = largest.bytes * (15 / 16);
    for (const key of largest.entries.keys()) {
      if (largest.bytes <= target) return;
      this.#drop(largest, key);
    }
  }

  #sweep(now: number): void {
    this.#sweepAt = now + SWEEP_MS;
    for (const [account, share] of this.#shares) {
      for (const [key, { usedAt }] of share.entries) {
        if (usedAt + this.#keepMs > now) break;
        this.#drop(share, key);
      }
      if (share.entries.size === 0) this.#shares.delete(account);
    }
  }

  #drop(share: Share, key: string): void {
    const bytes = share.entries.get(key)?.bytes ?? 0;
    share.entries.delete(key);
    share.bytes -= bytes;
    this.#bytes -= bytes;
  }
}
