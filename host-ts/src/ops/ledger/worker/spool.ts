import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Tally } from '../../store/spend.ts';
import { pack, unpack } from '../packing.ts';
import { type Batch, EVENT_COLUMNS, emptyBatch } from '../rows.ts';

/** For when there is no folder, or it cannot be written. */
const MAX_MEMORY_BYTES = 16 * 2 ** 20;

export interface Waiting {
  bytes: number;
  batch?: Batch;
  file?: string;
}

/** JSON, since the next process may run on a Node that cannot read this one's packs. */
const fileText = ({ packs, documents, spend, bytes }: Batch) =>
  JSON.stringify({ ...unpack(packs), documents, spend, bytes });

function batchOf(text: string): Batch {
  const { events = [], attempts = [], ...rest } = JSON.parse(text);
  return {
    ...emptyBatch(),
    ...rest,
    packs: [pack({ events, attempts })],
    eventCount: events.length / EVENT_COLUMNS.length,
  };
}

/**
 * The batches that the database has yet to take. They are held in memory, and go to a file each when they have to wait.
 * A batch is safe to repeat, so any process may send any file, and replicas may share the folder.
 */
export class Spool {
  /** Events that found no room, since this was last reset. */
  dropped = 0;
  readonly #folder: string | undefined;
  readonly #mostBytes: number;
  readonly #inMemory = new Set<Waiting>();
  readonly #onDisk = new Map<string, Waiting>();
  /** The spend of batches that were dropped. It is one number for each tally, however long the outage. */
  readonly #spend = new Map<string, Tally>();
  #diskBytes = 0;

  constructor(folder: string | undefined, mostBytes: number) {
    this.#folder = folder;
    this.#mostBytes = mostBytes;
  }

  add(batch: Batch): void {
    this.#inMemory.add({ batch, bytes: batch.bytes });
  }

  /** The freshest first, since budgets wait for their spend. */
  next(): Waiting | undefined {
    this.#releaseSpend();
    return this.#inMemory.values().next().value ?? this.#onDisk.values().next().value;
  }

  /** Undefined if another process has sent its file, or the file is damaged, in which case it is set aside. */
  read({ batch, file }: Waiting, onDamage: (file: string) => void): Batch | undefined {
    if (batch || !file) return batch;
    try {
      return batchOf(readFileSync(file, 'utf8'));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      renameSync(file, `${file}.damaged`);
      onDamage(`${file}.damaged`);
      return undefined;
    }
  }

  remove(waiting: Waiting): void {
    this.#inMemory.delete(waiting);
    if (!waiting.file || !this.#onDisk.delete(waiting.file)) return;
    this.#diskBytes -= waiting.bytes;
    rmSync(waiting.file, { force: true });
  }

  /** Gives up a batch's rows, but not its spend. */
  drop(waiting: Waiting, batch: Batch): void {
    this.remove(waiting);
    this.dropped += batch.eventCount;
    for (const tally of batch.spend) {
      const name = `${tally.span} ${tally.writer} ${tally.account}`;
      if (tally.usd > (this.#spend.get(name)?.usd ?? 0)) this.#spend.set(name, tally);
    }
  }

  /** Moves what is in memory to the disk, and drops what is past the bound. */
  save(): void {
    let held = 0;
    for (const waiting of this.#inMemory) {
      const fits = this.#diskBytes + held + waiting.bytes <= this.#mostBytes;
      if (fits && this.#write(waiting)) continue;
      if (fits && held + waiting.bytes <= MAX_MEMORY_BYTES) held += waiting.bytes;
      else this.drop(waiting, waiting.batch as Batch);
    }
  }

  /** At the end. Gives the spend that is nowhere but in memory. */
  saveAll(): Tally[] {
    this.save();
    for (const waiting of this.#inMemory) this.drop(waiting, waiting.batch as Batch);
    const spend = [...this.#spend.values()];
    this.#releaseSpend();
    return [...this.#inMemory].every((waiting) => this.#write(waiting)) ? [] : spend;
  }

  /** Takes on the files that other processes have left. */
  adopt(): void {
    const folder = this.#folder;
    if (!folder) return;
    try {
      for (const name of readdirSync(folder).sort()) {
        const file = join(folder, name);
        if (!name.endsWith('.json') || this.#onDisk.has(file)) continue;
        this.#note({ file, bytes: statSync(file, { throwIfNoEntry: false })?.size ?? 0 });
      }
    } catch {
      // There is no folder until something has had to wait.
    }
  }

  #releaseSpend(): void {
    if (this.#spend.size === 0) return;
    this.add({ ...emptyBatch(), spend: [...this.#spend.values()], bytes: 100 * this.#spend.size });
    this.#spend.clear();
  }

  #write(waiting: Waiting): boolean {
    if (!this.#folder) return false;
    const file = join(this.#folder, `${Date.now()}-${randomUUID()}.json`);
    const bytes = Buffer.from(fileText(waiting.batch as Batch));
    try {
      mkdirSync(this.#folder, { recursive: true });
      writeFileSync(`${file}.part`, bytes);
      renameSync(`${file}.part`, file);
    } catch {
      return false;
    }
    this.#inMemory.delete(waiting);
    this.#note(Object.assign(waiting, { file, bytes: bytes.length, batch: undefined }));
    return true;
  }

  #note(waiting: Waiting & { file: string }): void {
    this.#onDisk.set(waiting.file, waiting);
    this.#diskBytes += waiting.bytes;
  }
}
