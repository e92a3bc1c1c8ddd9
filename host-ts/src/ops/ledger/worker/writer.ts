import { setImmediate as nextTurn } from 'node:timers/promises';
import { freeBytes } from '../../../base/free-bytes.ts';
import type { EventRecord } from '../../../gateway/runtime.ts';
import type { Batch } from '../rows.ts';
import { isBusy, type Link, reasonOf } from './link.ts';
import type { Spool, Waiting } from './spool.ts';
import { writeBatch } from './write-batch.ts';

/** How long a batch may be in memory alone. */
const SAVE_MS = 40;
const RETRY_MS = 250;
const BUSY_RETRY_MS = 40;
const REPORT_MS = 60_000;

/** Sends the spool's batches to the database, one at a time, until it has taken them all. */
export class Writer {
  readonly #link: Link;
  readonly #spool: Spool;
  readonly #emit: (event: EventRecord) => void;
  #sending: Promise<boolean> | undefined;
  #saving: NodeJS.Timeout | undefined;
  #retry: NodeJS.Timeout | undefined;
  #reportAt = 0;

  constructor(link: Link, spool: Spool, emit: (event: EventRecord) => void) {
    this.#link = link;
    this.#spool = spool;
    this.#emit = emit;
  }

  add(batch: Batch): void {
    this.#spool.add(batch);
    if (this.#retry) {
      this.#save();
      return;
    }
    this.#saving ??= setTimeout(() => this.#save(), SAVE_MS);
    void this.send();
  }

  /** Resolves when all is written or the database has failed, and tells whether it was only locked. */
  send(): Promise<boolean> {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.#sending ??= Promise.resolve().then(() => this.#sendAll());
    return this.#sending;
  }

  reportDrops(): void {
    const { dropped: events } = this.#spool;
    if (events === 0) return;
    this.#spool.dropped = 0;
    this.#reportAt = performance.now() + REPORT_MS;
    const message = 'the ledger could not keep some requests and events; their spend still counts against budgets';
    this.#emit({ type: 'ledger.dropped', severity: 'error', message, events });
  }

  async #sendAll(): Promise<boolean> {
    let isLocked = false;
    try {
      for (let waiting = this.#spool.next(); waiting; waiting = this.#spool.next()) await this.#sendOne(waiting);
      this.#link.worked('write');
      this.reportDrops();
    } catch (error) {
      isLocked = isBusy(error);
      this.#link.failed('write', error);
      this.#save();
      this.#retry = setTimeout(() => this.send(), isLocked ? BUSY_RETRY_MS : RETRY_MS);
    }
    this.#sending = undefined;
    return isLocked;
  }

  async #sendOne(waiting: Waiting): Promise<void> {
    // SQLite never waits, so a long backlog would keep new batches from being heard of.
    if (waiting.file) await nextTurn();
    const database = await this.#link.database();
    const batch = this.#spool.read(waiting, (file) =>
      this.#emit({ type: 'ledger.dropped', severity: 'error', message: `${file} cannot be read, and was set aside` }),
    );
    try {
      if (batch) await writeBatch(database, batch);
    } catch (error) {
      if (!batch || this.#link.kindOf(error) !== 'data') throw error;
      // Trying it for ever would hold up all the rest.
      this.#emit({ type: 'ledger.dropped', severity: 'error', message: `rows were refused: ${reasonOf(error)}` });
      if (batch.eventCount > 0) this.#spool.drop(waiting, batch);
    }
    this.#spool.remove(waiting);
    batch?.packs.forEach(freeBytes);
  }

  #save(): void {
    clearTimeout(this.#saving);
    this.#saving = undefined;
    this.#spool.save();
    if (performance.now() >= this.#reportAt) this.reportDrops();
  }
}
