import type { Cancellable } from '../../base/account.ts';
import { Lane } from './lane.ts';
import { Turns } from './turns.ts';

/** Takes what it waits for and returns true, or returns false. */
type Attempt = () => boolean;

/** What the requests of one key take up just now. A gateway without keys has one for all its callers. */
export class KeyLoad {
  bytes = 0;
  calls = 0;
  requests = 0;
  heavyRequests = 0;
  readonly light = new Lane(this, false);
  readonly heavy = new Lane(this, true);
  /** Requests whose clients have left, which must not wait behind the key's other work while their calls cost money. */
  readonly ending = new Lane(this, false);
  /** Served in order. */
  readonly awaitingCalls = new Set<Attempt>();
  /** Whichever fits goes first. */
  readonly awaitingMemory = new Set<Attempt>();
}

/** What the requests of one process take up just now, and who waits for more. It outlasts reloads. */
export class Load {
  bytes = 0;
  calls = 0;
  requests = 0;
  heavyRequests = 0;
  readonly turns: Turns;
  readonly #keys = new Map<string | undefined, KeyLoad>();
  readonly #waiting = new Set<KeyLoad>();
  #willWake = false;

  constructor(tidy?: () => void) {
    const othersAreWaiting = ({ isHeavy, key }: Lane) => this.requests > (isHeavy ? this.heavyRequests : key.requests);
    this.turns = new Turns(othersAreWaiting, tidy);
  }

  of(account: string | undefined): KeyLoad {
    let key = this.#keys.get(account);
    if (!key) {
      key = new KeyLoad();
      this.#keys.set(account, key);
    }
    return key;
  }

  /** Tries `attempt` whenever something has been given back, until it succeeds or throws. */
  wait(key: KeyLoad, queue: Set<Attempt>, cancellation: Cancellable, attempt: Attempt): Promise<void> {
    return new Promise((resolve, reject) => {
      const retry = () => {
        try {
          if (!attempt()) return false;
          resolve();
        } catch (error) {
          reject(error);
        }
        stopListening();
        return true;
      };
      queue.add(retry);
      this.#waiting.add(key);
      const stopListening = cancellation.onCancel((reason) => {
        queue.delete(retry);
        reject(reason);
      });
    });
  }

  /** Call it after giving something back. */
  wake(): void {
    if (this.#waiting.size === 0 || this.#willWake) return;
    this.#willWake = true;
    setImmediate(() => {
      this.#willWake = false;
      for (const key of [...this.#waiting].sort((a, b) => a.calls - b.calls)) this.#serve(key);
    });
  }

  #serve(key: KeyLoad): void {
    const { awaitingCalls, awaitingMemory } = key;
    for (const retry of awaitingMemory) if (retry()) awaitingMemory.delete(retry);
    for (const retry of awaitingCalls) {
      if (!retry()) break;
      awaitingCalls.delete(retry);
    }
    if (awaitingCalls.size + awaitingMemory.size === 0) this.#waiting.delete(key);
  }
}
