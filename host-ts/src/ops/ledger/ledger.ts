import { freeBytes } from '../../base/free-bytes.ts';
import { DAY_MS, startOfDay } from '../../base/time/calendar.ts';
import type { Runtime } from '../../gateway/runtime.ts';
import type { Entry } from '../events/types.ts';
import type { LedgerSettings } from '../settings.ts';
import type { Spend, Tally } from '../store/spend.ts';
import { Batches } from './batches.ts';
import { Documents } from './documents.ts';
import type { RequestRows } from './request-rows.ts';
import { type Batch, label } from './rows.ts';
import { Thread, unavailable } from './thread.ts';
import type { Location, StoredKey } from './types.ts';
import type { Notice } from './worker/operations.ts';

/** With the recorder's wait and the thread's, a row is in a file within 250 ms. */
const BATCH_MS = 100;
const BATCH_BYTES = 512 * 1024;
/** What may wait for a thread that is stuck, as on a disk that hangs. */
const MAX_POSTED_BYTES = 32 * 2 ** 20;
/** A thread that keeps crashing must not take the processor from requests. */
const RESTART_MS = 5000;
const EXPIRY_MS = 3_600_000;
const EVENTS_IN_MEMORY = 10_000;

export interface LedgerParts extends Pick<Runtime, 'emit' | 'wallClock'> {
  location: Location;
  /** For the SQLite file and the spool. Without it, and without a server, the ledger is in memory. */
  folder: string | undefined;
  spoolFolder: string | undefined;
  settings: LedgerSettings['ledger'];
  spend: Spend;
  onKeys(keys: StoredKey[]): void;
}

/** The durable record of requests, events, spend and keys. It gathers rows here, and a thread of its own stores them. */
export class Ledger {
  readonly batches = new Batches();
  readonly documents = new Documents();
  /** False while the database is away. */
  isHealthy = true;
  /** False while there may be stored keys that this process has not read. */
  knowsKeys = true;
  /** Has whatever waits to be added to it added now. */
  beforeAsking = () => {};
  readonly #parts: LedgerParts;
  #thread: Thread | undefined;
  #timer: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #restartAt = 0;
  #postedBytes = 0;
  #dropped = 0;
  #sinceTrim = 0;
  #unsaved: Tally[] = [];
  #closing: Promise<void> | undefined;

  constructor(parts: LedgerParts) {
    this.#parts = parts;
    parts.spend.onUnsaved = () => this.#schedule();
  }

  get keepsRequests(): boolean {
    return this.#parts.settings.requests;
  }

  /** Whether it is lost when the process ends. */
  get isInMemory(): boolean {
    return !('url' in this.#parts.location || 'file' in this.#parts.location);
  }

  /** Whether it is in memory only because its folder cannot be written. */
  get lacksDisk(): boolean {
    return this.isInMemory && this.#parts.folder !== undefined;
  }

  /** After `close`: whether something that was booked is nowhere but in this process. */
  get hasUnsavedSpend(): boolean {
    return !this.isInMemory && this.#unsaved.length + this.#parts.spend.unsaved.size > 0;
  }

  /** Starts the thread, and resolves when keys and spend are read or the database is away. Gives what must be mended. */
  start(): Promise<string | undefined> {
    const { location, spoolFolder, settings, spend, wallClock, emit } = this.#parts;
    this.#restartAt = performance.now() + RESTART_MS;
    this.#thread = new Thread(
      { location, spoolFolder, spoolBytes: settings.spool_bytes, writer: spend.writer, now: wallClock() },
      (notice) => this.#onNotice(notice),
      (error) => emit({ type: 'bug', severity: 'error', stack: error.stack }),
    );
    return this.#thread.call('start').catch((failure: Error) => failure.message);
  }

  /** Deletes what is past its time, now and every hour. */
  keepExpiring(): void {
    if (this.isInMemory) return;
    const { settings, wallClock } = this.#parts;
    const expire = () => {
      const now = Math.floor(wallClock());
      // A failure is told by the writes, and the next hour makes up for it.
      this.ask('expire', startOfDay(now) - settings.keep_days * DAY_MS, now).catch(() => {});
    };
    this.#expiry = setInterval(expire, EXPIRY_MS).unref();
    expire();
  }

  add(entry: Entry, rows?: RequestRows): void {
    if (this.#closing) return;
    this.batches.add(entry, rows);
    if (this.batches.current.bytes >= BATCH_BYTES) this.#flush();
    else this.#schedule();
  }

  /** Asks the thread, which first writes what this process has recorded. It rejects with a Failure. */
  readonly ask: Thread['call'] = (name, ...args) => {
    if (this.#closing) return Promise.reject(unavailable('the gateway is stopping'));
    this.beforeAsking();
    this.#flush();
    return this.#running().call(name, ...args);
  };

  /** Whether no process has told of this before. In doubt it is better told twice. */
  async isFirstToTell(name: string, until: number): Promise<boolean> {
    return this.isInMemory || this.ask('claim', label(name), until).catch(() => true);
  }

  close(): Promise<void> {
    if (!this.#closing && !this.isInMemory) {
      this.beforeAsking();
      this.#flush();
    }
    clearTimeout(this.#timer);
    clearInterval(this.#expiry);
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end(): Promise<void> {
    const { emit, spend } = this.#parts;
    if (!this.isInMemory) this.#unsaved = (await this.#thread?.call('close').catch(() => [])) ?? [];
    await this.#thread?.end();
    if (!this.hasUnsavedSpend) return;
    const message = 'neither the ledger nor its spool would take some spend';
    emit({ type: 'spend_unsaved', severity: 'error', message, tallies: [...this.#unsaved, ...spend.unsaved] });
  }

  /** A ledger in memory starts its thread only when it is read, or has much to hold. */
  #schedule(): void {
    if (this.#closing || (this.isInMemory && !this.#thread)) return;
    this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
  }

  #running(): Thread {
    if (!this.#thread || (this.#thread.hasEnded && performance.now() > this.#restartAt)) void this.start();
    return this.#thread as Thread;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { unsaved } = this.#parts.spend;
    const batch = this.batches.take();
    if (batch.eventCount + unsaved.size === 0) return;
    if (this.#postedBytes > MAX_POSTED_BYTES) {
      this.#dropped += batch.eventCount;
      return;
    }
    batch.spend = [...unsaved];
    batch.documents = [...this.documents.untold.values()].flat();
    batch.bytes += 100 * unsaved.size;
    unsaved.clear();
    this.documents.untold.clear();
    this.#post(batch);
  }

  #post(batch: Batch): void {
    const { spend, emit, wallClock } = this.#parts;
    const { bytes, spend: tallies, eventCount: count } = batch;
    const thread = this.#running();
    this.#postedBytes += bytes;
    const onLoss = () => {
      for (const tally of tallies) spend.unsaved.add(tally);
      this.#dropped += count;
    };
    const onTaken = () => {
      const events = this.#dropped;
      this.#dropped = 0;
      if (events > 0)
        emit({ type: 'ledger.dropped', severity: 'error', message: "the ledger's thread stalled", events });
    };
    void thread
      .call('write', batch)
      .then(onTaken, onLoss)
      .then(() => (this.#postedBytes -= bytes));
    batch.packs.forEach(freeBytes);
    this.#sinceTrim += count;
    if (!this.isInMemory || this.#sinceTrim < EVENTS_IN_MEMORY / 10) return;
    this.#sinceTrim = 0;
    thread.call('keepLatest', EVENTS_IN_MEMORY, Math.floor(wallClock())).catch(() => {});
  }

  #onNotice(notice: Notice): void {
    const { spend, emit, onKeys } = this.#parts;
    if ('event' in notice) {
      const { type } = notice.event;
      if (type === 'ledger_down' || type === 'ledger_up') this.isHealthy = type === 'ledger_up';
      emit(notice.event);
      return;
    }
    const { keys, tallies, months } = notice.changes;
    for (const tally of tallies) spend.merge(tally, false);
    for (const total of months) spend.raise(total);
    onKeys(keys);
    this.knowsKeys = true;
  }
}
