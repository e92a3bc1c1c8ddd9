import { setTimeout as sleep } from 'node:timers/promises';
import type { EventRecord } from '../../../gateway/runtime.ts';
import type { Filter } from '../../events/filter.ts';
import type { Batch } from '../rows.ts';
import type { EventKey, KeyRecord, ThreadOptions, UsageQuery } from '../types.ts';
import { ChangeReader, type Changes, putKey } from './changes.ts';
import type { Database } from './database.ts';
import { findEvents } from './events.ts';
import { expire, keepLatest } from './expiry.ts';
import { type ImportedTally, importSpend } from './import-spend.ts';
import { isBusy, Link, reasonOf } from './link.ts';
import { Spool } from './spool.ts';
import { readTrace, readVersion } from './trace.ts';
import { readUsage } from './usage.ts';
import { Writer } from './writer.ts';

const POLL_MS = 250;
const ADOPT_MS = 10_000;
/** How long a read, or the end, waits for this process's own rows. */
const CATCH_UP_MS = 3000;
/** Another process may be writing to the same file. */
const BUSY_TRIES = 150;
const BUSY_PAUSE_MS = 20;

export type Notice = { event: EventRecord } | { changes: Changes };
export type Operations = ReturnType<typeof operationsOf>;

/** All that the ledger's thread can be asked to do. */
export function operationsOf(options: ThreadOptions, notify: (notice: Notice) => void) {
  const emit = (event: EventRecord) => notify({ event });
  const link = new Link(options.location, emit);
  const spool = new Spool(options.spoolFolder, options.spoolBytes);
  const writer = new Writer(link, spool, emit);
  const reader = new ChangeReader(options);

  async function use<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await work(await link.database());
      } catch (error) {
        if (!isBusy(error) || tries === BUSY_TRIES) throw error;
        await sleep(BUSY_PAUSE_MS);
      }
    }
  }

  async function catchUp(): Promise<void> {
    const timeUp = sleep(CATCH_UP_MS, false);
    while (await Promise.race([timeUp, writer.send()])) await sleep(BUSY_PAUSE_MS);
  }
  const read = <Result>(work: (database: Database) => Promise<Result>) => catchUp().then(() => use(work));

  let refreshing: Promise<unknown> = Promise.resolve();
  /** One at a time, so that changes arrive in order. */
  function refresh(): Promise<void> {
    const done = refreshing.then(async () => {
      const changes = await use((database) => reader.read(database));
      link.worked('read');
      if (changes) notify({ changes });
    });
    refreshing = done.catch(() => {});
    return done;
  }

  async function follow(): Promise<never> {
    for (let adoptAt = performance.now() + ADOPT_MS; ; ) {
      await sleep(POLL_MS);
      await refresh().catch((error) => link.failed('read', error));
      if (performance.now() < adoptAt) continue;
      adoptAt = performance.now() + ADOPT_MS;
      spool.adopt();
      void writer.send();
    }
  }

  return {
    /** Sends what earlier processes left, and tells of keys and spend from then on. Gives what the operator must mend. */
    async start(): Promise<string | undefined> {
      void follow();
      spool.adopt();
      try {
        await use(async () => {});
        await catchUp();
        await refresh();
      } catch (error) {
        if (link.kindOf(error) !== 'away') return reasonOf(error);
        link.failed('read', error);
      }
      return undefined;
    },
    write: (batch: Batch) => writer.add(batch),
    catchUp,
    refresh,
    usage: (query: UsageQuery) => read((database) => readUsage(database, query)),
    events: (filter: Filter, limit: number, before?: EventKey) =>
      read((database) => findEvents(database, filter, limit, before)),
    trace: (id: string) => read((database) => readTrace(database, id)),
    version: (name: string) => read((database) => readVersion(database, name)),
    putKey: (record: KeyRecord, replaced: number | undefined) => use((database) => putKey(database, record, replaced)),
    /** Whether this process is the first to give that notice. */
    claim: async (name: string, until: number) =>
      (await use((sql) => sql.run('INSERT INTO flowir_notices VALUES (?, ?) ON CONFLICT DO NOTHING', [name, until]))) >
      0,
    importSpend: (tallies: ImportedTally[]) => use((database) => importSpend(database, tallies)),
    expire: (before: number, now: number) => read((database) => expire(database, before, now)),
    keepLatest: (events: number, now: number) => read((database) => keepLatest(database, events, now)),
    /** Gives the spend that neither the database nor the disk would take. */
    async close() {
      await catchUp();
      const unsaved = spool.saveAll();
      writer.reportDrops();
      await Promise.race([link.close().catch(() => {}), sleep(1000)]);
      return unsaved;
    },
  };
}
