import type { Soon } from '../../base/soon.ts';
import type { Clock } from '../../base/time/clock.ts';
import type { ConversationState } from '../../wire/conversation-state.ts';
import { FairCache } from './fair-cache.ts';
import { Templates } from './opening.ts';
import { KEEP_MS, type SharedShelf, type SharedTexts, Shelf } from './shelf.ts';

const MIB = 1024 * 1024;

/** The copies that every replica can read. */
export interface SharedConversations {
  state: SharedTexts;
  notes: SharedShelf;
  answers: SharedShelf;
  responses: SharedShelf;
}

/** The conversation state of all accounts. */
export class Conversations {
  /** Where conversations were served. */
  readonly notes: Shelf;
  /** What was decided once for them. It lasts far longer than a note, so notes must not push it out. */
  readonly answers: Shelf;
  /** The response cache's. */
  readonly responses: Shelf;
  readonly templates = new Templates();
  readonly #cache: FairCache;
  readonly #shared: SharedTexts | undefined;

  constructor(clock: Clock, shared?: SharedConversations) {
    this.#cache = new FairCache(clock, 64 * MIB, KEEP_MS);
    this.#shared = shared?.state;
    this.notes = new Shelf(clock, 16 * MIB, shared?.notes);
    this.answers = new Shelf(clock, 16 * MIB, shared?.answers);
    this.responses = new Shelf(clock, 64 * MIB, shared?.responses);
  }

  /** For one request. A gateway without keys has a single account. */
  of(account = ''): RequestState {
    return new RequestState(account, this.#cache, this.#shared);
  }
}

export class RequestState implements ConversationState {
  /** Ends when other replicas can see all that was kept. */
  saving: Promise<unknown> | undefined;
  conversation: string | undefined;
  readonly #account: string;
  readonly #cache: FairCache;
  readonly #shared: SharedTexts | undefined;
  /** Held here too, since the cache may drop a text before it is read. A key that is not there is asked for once. */
  #loaded: Map<string, string | undefined> | undefined;

  constructor(account: string, cache: FairCache, shared: SharedTexts | undefined) {
    this.#account = account;
    this.#cache = cache;
    this.#shared = shared;
  }

  keep(key: string, text: string): void {
    this.#cache.set(this.#account, key, text);
    this.waitFor(this.#shared?.keep(this.#account, key, text));
  }

  /** Has the reply wait for a write that the client's next request may depend on. */
  waitFor(write: Promise<unknown> | undefined): void {
    if (write) this.saving = Promise.all([this.saving, write]);
  }

  load(keys: readonly string[]): Soon<void> {
    if (!this.#shared || keys.length === 0) return;
    this.#loaded ??= new Map();
    const loaded = this.#loaded;
    const missing: string[] = [];
    for (const key of new Set(keys)) {
      if (loaded.has(key)) continue;
      const text = this.#cache.get(this.#account, key);
      if (text === undefined) missing.push(key);
      else loaded.set(key, text);
    }
    if (missing.length === 0) return;
    return this.#shared.recall(this.#account, missing).then((texts) => {
      for (const [index, key] of missing.entries()) {
        const text = texts[index] ?? undefined;
        loaded.set(key, text);
        if (text !== undefined) this.#cache.set(this.#account, key, text);
      }
    });
  }

  get(key: string): string | undefined {
    return this.#loaded?.get(key) ?? this.#cache.get(this.#account, key);
  }
}
