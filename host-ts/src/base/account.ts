import type { Soon } from './soon.ts';

/** What a wait needs of a `Cancellation`. */
export interface Cancellable {
  onCancel(listener: (reason: Error) => void): () => void;
}

/** One attempt's place among the calls in flight, with the memory of its request. */
export interface CallPlace {
  /** Runs `convert`, and from then on counts the memory that it made in place of the estimate. */
  measure<Result>(convert: () => Result): Result;
  /** The provider is silent, and a standby is about to ask for a place. */
  onSilence(): void;
  leave(): void;
}

/** The memory, calls and processor time of one request, from its first byte to the last byte of its reply. */
export interface Account {
  /** Counts memory until it is released or the request is over. Throws a Failure if there is no room. */
  hold(bytes: number): void;
  release(bytes: number): void;
  fits(bytes: number): boolean;
  /** Waits while the key has its share of calls, or needs the memory of one of them. `bytes` is an estimate. */
  startCall(bytes: number, cancellation: Cancellable): Soon<CallPlace>;
  /** Ask before a stretch of synchronous work. A promise means that others go first, and a light request gets none. */
  turn(): Promise<void> | undefined;
  /** Reports such a stretch, so that a key whose light requests add up is made to take turns too. */
  worked(ms: number): void;
}

const ANY_PLACE: CallPlace = { measure: (convert) => convert(), onSilence() {}, leave() {} };

/** For work that no request owns, such as the driver's. */
export const UNCOUNTED: Account = {
  hold() {},
  release() {},
  fits: () => true,
  startCall: () => ANY_PLACE,
  turn: () => undefined,
  worked() {},
};

/** Does a stretch of synchronous work when it is the request's turn, and reports it. */
export function inTurn<Result>(account: Account, stretch: () => Result): Soon<Result> {
  const run = () => {
    const startedAt = performance.now();
    try {
      return stretch();
    } finally {
      account.worked(performance.now() - startedAt);
    }
  };
  return account.turn()?.then(run) ?? run();
}
