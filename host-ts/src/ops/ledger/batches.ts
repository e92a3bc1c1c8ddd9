import { randomInt } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { rankOf } from '../events/facets.ts';
import type { Entry } from '../events/types.ts';
import type { MonitorSettings } from '../settings.ts';
import { EVENTS_PER_PACK, pack } from './packing.ts';
import type { RequestRows } from './request-rows.ts';
import { type Batch, EVENT_COLUMNS, emptyBatch, label, type Rows } from './rows.ts';
import type { FoundEvent } from './types.ts';

const BYTES_PER_CELL = 8;
/** Anyone can send a request that is refused for its key, and must not fill the disk with them. */
const STRANGERS_PER_MINUTE = 600;

const textCell = (value: unknown) => (typeof value === 'string' ? label(value) : null);

/** Turns entries into rows, and remembers for a while what of them may not be stored. */
export class Batches {
  current = emptyBatch();
  #loose: Rows = { events: [], attempts: [] };
  readonly #writer = randomInt(2 ** 47);
  #seq = 0;
  #whole: LRUCache<number, string> | undefined;
  #strangers = { minute: 0, count: 0 };

  limitMemory({ events, bytes }: MonitorSettings['history']): void {
    const earlier = this.#whole;
    if (earlier?.max === events && earlier.maxSize === bytes) return;
    const options = { max: events, maxSize: bytes, sizeCalculation: (line: string) => Buffer.byteLength(line) };
    this.#whole = events > 0 && bytes > 0 ? new LRUCache(options) : undefined;
    if (earlier) this.#whole?.load(earlier.dump());
  }

  add({ at, facets, line, storedLine }: Entry, rows?: RequestRows): void {
    const { type, severity, request_id, account, org_id, user_id, token_id, session, route, status, error } = facets;
    if (status === 401 && !this.#admitsStranger(at)) return;
    const batch = this.current;
    const seq = this.#seq++;
    if (storedLine) this.#whole?.set(seq, line);
    // biome-ignore format: a line for each part of EVENT_COLUMNS
    this.#loose.events.push(
      at, this.#writer, seq, type, rankOf(severity), textCell(request_id),
      textCell(account), textCell(org_id), textCell(facets.team_id), textCell(user_id), textCell(token_id),
      textCell(session), textCell(route), Number.isInteger(status) ? (status as number) : null, textCell(error),
      storedLine ?? line, rows?.trace ?? null,
    );
    batch.bytes +=
      line.length + (rows?.trace?.length ?? 0) + BYTES_PER_CELL * (EVENT_COLUMNS.length + (rows?.attempts.length ?? 0));
    if (rows) for (const cell of rows.attempts) this.#loose.attempts.push(cell);
    if (++batch.eventCount % EVENTS_PER_PACK === 0) this.#pack();
  }

  take(): Batch {
    const batch = this.current;
    if (this.#loose.events.length > 0) this.#pack();
    this.current = emptyBatch();
    return batch;
  }

  /** With what was withheld from the ledger, if this process still has it. */
  wholeLine({ key: [, writer, seq], line }: FoundEvent): string {
    return (writer === this.#writer && this.#whole?.peek(seq)) || line;
  }

  #pack(): void {
    this.current.packs.push(pack(this.#loose));
    this.#loose = { events: [], attempts: [] };
  }

  #admitsStranger(at: number): boolean {
    const minute = Math.floor(at / 60_000);
    if (minute !== this.#strangers.minute) this.#strangers = { minute, count: 0 };
    return this.#strangers.count++ < STRANGERS_PER_MINUTE;
  }
}
