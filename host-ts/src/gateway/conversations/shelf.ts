import type { Soon } from '../../base/soon.ts';
import type { Clock } from '../../base/time/clock.ts';
import { FairCache } from './fair-cache.ts';

export const KEEP_MS = 24 * 60 * 60 * 1000;
const UNLIKELY_BYTES = 4 * 1024 * 1024;

/** A copy that every replica can read. Neither method rejects. */
export interface SharedTexts {
  keep(account: string, key: string, text: string): Promise<void>;
  /** The texts in the order of the keys. */
  recall(account: string, keys: readonly string[]): Promise<readonly (string | null)[]>;
}

export interface SharedShelf {
  texts: SharedTexts;
  wallClock(): number;
}

export interface Shelved {
  text: string;
  ageMs: number;
}

const stamped = (now: number, text: string) => `${Math.floor(now)} ${text}`;

function unstamped(kept: string | null | undefined, now: number, maxAgeMs: number): Shelved | undefined {
  if (!kept) return undefined;
  const space = kept.indexOf(' ');
  const ageMs = Math.max(0, now - Number(kept.slice(0, space)));
  return ageMs < maxAgeMs ? { text: kept.slice(space + 1), ageMs } : undefined;
}

/** Texts by account that may be written again and that grow old. Where replicas share them, their copy is read first. */
export class Shelf {
  readonly #cache: FairCache;
  readonly #unlikely: FairCache;
  readonly #clock: Clock;
  readonly #shared: SharedShelf | undefined;

  constructor(clock: Clock, mostBytes: number, shared?: SharedShelf) {
    this.#cache = new FairCache(clock, mostBytes, KEEP_MS);
    this.#unlikely = new FairCache(clock, UNLIKELY_BYTES, KEEP_MS);
    this.#clock = clock;
    this.#shared = shared;
  }

  get(account: string, key: string, maxAgeMs: number): Soon<Shelved | undefined> {
    const own = () => unstamped(this.#read(account, key), this.#clock.now(), maxAgeMs);
    const shared = this.#shared;
    if (!shared) return own();
    return shared.texts
      .recall(account, [key])
      .then(([kept]) => (kept ? unstamped(kept, shared.wallClock(), maxAgeMs) : own()));
  }

  /**
   * A promise ends when other replicas can see the text. Texts that are unlikely to be read have a small room of their own
   * until they are, so that they push out only each other.
   */
  set(account: string, key: string, text: string, isUnlikely = false): Promise<void> | undefined {
    const cache = isUnlikely && this.#cache.get(account, key) === undefined ? this.#unlikely : this.#cache;
    cache.set(account, key, stamped(this.#clock.now(), text));
    return this.#shared?.texts.keep(account, key, stamped(this.#shared.wallClock(), text));
  }

  #read(account: string, key: string): string | undefined {
    const kept = this.#cache.get(account, key);
    if (kept !== undefined) return kept;
    const unlikely = this.#unlikely.take(account, key);
    if (unlikely !== undefined) this.#cache.set(account, key, unlikely);
    return unlikely;
  }
}
