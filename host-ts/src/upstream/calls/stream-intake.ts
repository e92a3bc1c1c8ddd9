import type { Account } from '../../base/account.ts';
import { afterReads } from '../../base/time/after-reads.ts';

const MAX_UNREAD_BYTES = 32 * 1024;
/** A model writes less than this between two reads, unless it or its proxy sends a flood. */
const BULK_BYTES = 4 * 1024;
const REPORTED_MS = 2;

export interface StreamReader {
  read(bytes: Buffer): void;
  /** Stops the bytes from coming while their request waits for its turn, and lets them come again. */
  hold(isHeld: boolean): void;
}

/** Gathers a stream's bytes, and has them read when it is their request's turn. */
export class StreamIntake {
  readonly #account: Account;
  readonly #reader: StreamReader;
  #parts: Buffer[] = [];
  #size = 0;
  #unreportedMs = 0;
  /** Set while the bytes wait for a turn. */
  #waiting: Promise<void> | undefined;

  constructor(account: Account, reader: StreamReader) {
    this.#account = account;
    this.#reader = reader;
  }

  get isWaiting(): boolean {
    return this.#waiting !== undefined;
  }

  add(bytes: Buffer): void {
    // One read from the socket often holds many HTTP chunks, and they are relayed in one write.
    if (this.#parts.push(bytes) === 1) void afterReads().then(this.readInTurn);
    // Node goes on reading a socket that is full, and that much must not pile up.
    const before = this.#size;
    this.#size += bytes.length;
    if (before < MAX_UNREAD_BYTES && this.#size >= MAX_UNREAD_BYTES) queueMicrotask(this.readInTurn);
  }

  /** Gives a promise if the bytes have to wait. */
  readonly readInTurn = (): Promise<void> | undefined => {
    if (this.#waiting) return this.#waiting;
    const turn = this.#size >= BULK_BYTES ? this.#account.turn() : undefined;
    if (!turn) return void this.readNow();
    this.#reader.hold(true);
    this.#waiting = turn.then(() => {
      this.#waiting = undefined;
      this.readNow();
      this.#reader.hold(false);
    });
    return this.#waiting;
  };

  readNow(): void {
    const parts = this.#parts;
    if (parts.length === 0) return;
    const startedAt = this.#size >= BULK_BYTES ? performance.now() : undefined;
    this.#parts = [];
    this.#size = 0;
    this.#reader.read(parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts));
    if (startedAt === undefined) return;
    this.#unreportedMs += performance.now() - startedAt;
    if (this.#unreportedMs < REPORTED_MS) return;
    this.#account.worked(this.#unreportedMs);
    this.#unreportedMs = 0;
  }
}
