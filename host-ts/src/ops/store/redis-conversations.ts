import type { SharedTexts } from '../../gateway/conversations/shelf.ts';
import type { StoreContext } from './context.ts';
import type { Address } from './redis-address.ts';
import { Connection } from './redis-connection.ts';
import { PAGE } from './redis-scripts.ts';

const MIB = 1024 * 1024;
/** Each is bounded on the server by itself, for all accounts. */
const SHELVES = {
  conversations: { holds: 'conversation state', mostBytes: 256 * MIB },
  notes: { holds: 'affinity', mostBytes: 64 * MIB },
  answers: { holds: 'answers that were decided once', mostBytes: 64 * MIB },
  responses: { holds: 'the response cache', mostBytes: 256 * MIB },
};
/** A script keeps the server from all else while it copies a text. */
const MOST_AT_ONCE = 16 * MIB;
const MOST_KEYS = 20 * PAGE;

/** It has a connection of its own, made when first needed, so that no limit waits behind a long text. */
export class RedisConversations implements SharedTexts {
  readonly #shelf: keyof typeof SHELVES;
  readonly #address: Address;
  readonly #isServerUp: () => boolean;
  readonly #emit: StoreContext['emit'];
  readonly #mostBytes: number;
  #connection: Connection | undefined;
  #isFailing = false;

  constructor(
    address: Address,
    isServerUp: () => boolean,
    emit: StoreContext['emit'],
    shelf: keyof typeof SHELVES,
    mostBytes = SHELVES[shelf].mostBytes,
  ) {
    this.#shelf = shelf;
    this.#address = address;
    this.#isServerUp = isServerUp;
    this.#emit = emit;
    this.#mostBytes = mostBytes;
  }

  async keep(account: string, key: string, text: string): Promise<void> {
    if (Buffer.byteLength(text) > MOST_AT_ONCE) return;
    await this.#ask((connection) =>
      connection.run('keep', { shelf: this.#shelf, account, key, text, mostBytes: this.#mostBytes }),
    );
  }

  /** Past the bounds of one call it is the earliest keys that are left out, since the latest turns matter most. */
  async recall(account: string, keys: readonly string[]): Promise<(string | null)[]> {
    const input = { shelf: this.#shelf, account, keys: keys.slice(-MOST_KEYS).reverse(), mostBytes: MOST_AT_ONCE };
    const found = await this.#ask((connection) => connection.run('recall', input));
    return keys.map((_, index) => found?.[keys.length - 1 - index] ?? null);
  }

  close(): void {
    this.#connection?.close();
  }

  async #ask<Reply>(run: (connection: Connection) => Promise<Reply>): Promise<Reply | undefined> {
    if (!this.#isServerUp()) return undefined;
    this.#connection ??= new Connection(this.#address, () => {
      this.#connection = undefined;
    });
    const connection = this.#connection;
    try {
      await connection.ready;
      const reply = await run(connection);
      this.#isFailing = false;
      return reply;
    } catch (error) {
      const message = `${SHELVES[this.#shelf].holds} cannot be shared through ${this.#address.label} (${(error as Error).message})`;
      if (!this.#isFailing) this.#emit({ type: 'store_down', severity: 'error', message });
      this.#isFailing = true;
      return undefined;
    }
  }
}
