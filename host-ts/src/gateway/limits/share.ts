import type { Account, CallPlace, Cancellable } from '../../base/account.ts';
import { Failure } from '../../base/errors.ts';
import { work } from '../../base/json/work.ts';
import type { Soon } from '../../base/soon.ts';
import type { Lane } from './lane.ts';
import type { KeyLoad, Load } from './load.ts';
import { type Bounds, boundsOf } from './memory-bounds.ts';
import { busyRefusal } from './refusal.ts';
import type { Limits } from './schema.ts';

/** A request that holds more is heavy: it takes turns, and leaves some memory to the light ones. */
const LIGHT_BYTES = 1024 * 1024;
const REQUEST_BYTES = 16 * 1024;
const KEPT_FOR_LIGHT = 1 / 8;
/** A key's light requests may take this many times what stays free, and its heavy ones once. */
const LIGHT_TIMES_FREE = 3;
/** What one stretch may do with JSON: about a quarter of a second's work. */
const STEPS = 64_000_000;
/** Reading or converting less than this takes no time worth measuring. */
export const QUICK_BYTES = 16 * 1024;
/** The plain request's own work is below this, and noise from the machine mostly too. */
const NOTABLE_MS = 1;
/** Ending more takes over a millisecond. */
const FEW_CALLS = 16;

/**
 * One request's account. A key may take only as much as it leaves free, so one key gets half, two get a third each, and
 * however many there are, the next finds room.
 */
export class Share implements Account {
  readonly #load: Load;
  readonly #key: KeyLoad;
  readonly #bounds: Bounds;
  /** Without keys, callers cannot be told apart and have one share, which is the whole. */
  readonly #hasKey: boolean;
  #bytes = 0;
  #calls = 0;
  #callsAskedFor = 0;
  #isHeavy = false;
  #isOver = false;
  /** The places of silent attempts whose standbys have not yet come. */
  #silent: Set<CallPlace> | undefined;

  constructor(load: Load, limits: Limits, account: string | undefined) {
    this.#load = load;
    this.#key = load.of(account);
    this.#bounds = boundsOf(limits);
    this.#hasKey = account !== undefined;
    load.requests++;
    this.#key.requests++;
  }

  /** Refuses a request when its key has no room even for its connection and records. */
  enter(): void {
    this.hold(REQUEST_BYTES);
  }

  leave(): void {
    this.release(this.#bytes);
    this.#load.requests--;
    this.#key.requests--;
    this.#isOver = true;
  }

  fits(bytes: number): boolean {
    const load = this.#load;
    const key = this.#key;
    const { bytes: all } = this.#bounds;
    const own = this.#bytes + bytes;
    const isLight = own <= LIGHT_BYTES;
    if (!isLight && own > this.#bounds.bytesOfOneRequest) return false;
    if (load.bytes === this.#bytes) return true;
    const free = all - load.bytes - bytes;
    if (isLight) return free >= 0 && (!this.#hasKey || key.bytes + bytes <= LIGHT_TIMES_FREE * free);
    const isKeysOnly = key.heavyRequests === Number(this.#isHeavy);
    return free >= all * KEPT_FOR_LIGHT && (!this.#hasKey || isKeysOnly || key.bytes + bytes <= free);
  }

  hold(bytes: number): void {
    if (!this.fits(bytes)) throw this.refusalOf(bytes);
    this.count(bytes);
  }

  /** For memory that is there already, so that refusing it would save nothing. */
  count(bytes: number): void {
    if (this.#isOver) return;
    this.#bytes += bytes;
    this.#key.bytes += bytes;
    this.#load.bytes += bytes;
    if (this.#bytes > LIGHT_BYTES === this.#isHeavy) return;
    this.#isHeavy = !this.#isHeavy;
    this.#key.heavyRequests += this.#isHeavy ? 1 : -1;
    this.#load.heavyRequests += this.#isHeavy ? 1 : -1;
  }

  release(bytes: number): void {
    this.count(-bytes);
    this.#load.wake();
  }

  /** Holds `bytes` once `needed` fit, which is what the request will take in the end. */
  holdWhenFree(bytes: number, needed: number, cancellation: Cancellable): Promise<void> {
    return this.#load.wait(this.#key, this.#key.awaitingMemory, cancellation, () => {
      if (!this.fits(needed)) return false;
      this.count(bytes);
      return true;
    });
  }

  refusalOf(bytes: number): Failure {
    if (!this.isTooLarge(bytes)) {
      const { bytes: all } = this.#bounds;
      return busyRefusal('held_bytes', this.#hasKey ? `this key's share of ${all}` : all);
    }
    const message = `the request needs more than the ${this.#bounds.bytesOfOneRequest} bytes of memory that one may take, with all that is made from it (limits.held_bytes)`;
    return new Failure('request_too_large', message, { limit: 'held_bytes', isFinal: true });
  }

  startCall(bytes: number, cancellation: Cancellable): Soon<CallPlace> {
    this.#callsAskedFor++;
    const lender = this.#silent?.values().next().value;
    // In an outage silent attempts may have all the places, and a standby that waited for one would wait for good.
    const hasPlace = lender ? this.#silent?.delete(lender) : this.#key.awaitingCalls.size === 0 && this.#mayCall();
    if (!hasPlace || !this.fits(bytes)) return this.#awaitCall(bytes, cancellation);
    const place = this.#takePlace(bytes);
    return this.turn()?.then(() => place) ?? place;
  }

  turn(): Promise<void> | undefined {
    const { turns } = this.#load;
    const hasTurn = turns.isHeldBy(this);
    if (hasTurn) work.stepsLeft = STEPS;
    const mayGoOn = hasTurn ? turns.hasTimeLeft : !turns.needsTurn(this.#lane);
    return mayGoOn ? undefined : turns.take(this.#lane, this, STEPS);
  }

  worked(ms: number): void {
    const { turns } = this.#load;
    if (ms > NOTABLE_MS && !turns.isHeldBy(this)) turns.charge(this.#key.light, ms);
  }

  /** Bounds and times a stretch that needed no turn, as a turn would. */
  run<Result>(stretch: () => Result): Result {
    if (this.#load.turns.isHeldBy(this)) return stretch();
    const { stepsLeft } = work;
    const startedAt = performance.now();
    work.stepsLeft = STEPS;
    try {
      return stretch();
    } finally {
      work.stepsLeft = stepsLeft;
      this.worked(performance.now() - startedAt);
    }
  }

  /** Ending the calls of a wide flow is a stretch of work too, and a key's clients may all leave at once. */
  stop(cancel: () => void): void {
    if (this.#callsAskedFor <= FEW_CALLS) cancel();
    else void this.#load.turns.take(this.#key.ending, this, Number.POSITIVE_INFINITY).then(cancel);
  }

  get #lane(): Lane {
    return this.#isHeavy ? this.#key.heavy : this.#key.light;
  }

  isTooLarge(bytes: number): boolean {
    return this.#bytes + bytes > this.#bounds.bytesOfOneRequest;
  }

  #mayCall(): boolean {
    const { calls } = this.#key;
    const free = this.#bounds.calls - this.#load.calls;
    return this.#hasKey && calls > 0 ? calls + 1 <= free - 1 : free > 0;
  }

  async #awaitCall(bytes: number, cancellation: Cancellable): Promise<CallPlace> {
    const load = this.#load;
    const key = this.#key;
    let place: CallPlace | undefined;
    const take = () => {
      if (this.#mayCall() && this.fits(bytes)) place = this.#takePlace(bytes);
      // Only the end of a call is sure to give memory back. Requests that waited for each other would wait for ever.
      else if (!this.fits(bytes) && (this.isTooLarge(bytes) ? this.#calls : key.calls) === 0)
        throw this.refusalOf(bytes);
      return place !== undefined;
    };
    while (!place) {
      const waiting = this.fits(bytes)
        ? load.wait(key, key.awaitingCalls, cancellation, () => take() || this.#mayCall())
        : load.wait(key, key.awaitingMemory, cancellation, () => take() || this.fits(bytes));
      load.wake();
      await waiting;
    }
    // Many may be let go at once.
    await load.turns.take(this.#lane, this, STEPS);
    return place;
  }

  #takePlace(estimate: number): CallPlace {
    let bytes = estimate;
    this.count(bytes);
    this.#calls++;
    this.#key.calls++;
    this.#load.calls++;
    const place: CallPlace = {
      measure: (convert) => {
        const before = work.bytesMade;
        const result = bytes < QUICK_BYTES ? convert() : this.run(convert);
        // Nothing is made yet when the conversion waits for a store.
        const made = work.bytesMade - before || bytes;
        this.release(bytes - made);
        bytes = made;
        return result;
      },
      onSilence: () => {
        this.#silent ??= new Set();
        this.#silent.add(place);
      },
      leave: () => {
        this.#silent?.delete(place);
        this.#calls--;
        this.#key.calls--;
        this.#load.calls--;
        this.release(bytes);
      },
    };
    return place;
  }
}
