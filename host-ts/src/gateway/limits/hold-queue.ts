import { Failure } from '../../base/errors.ts';
import { andThen, type Soon } from '../../base/soon.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Holds, PayersDenial } from './verdicts.ts';

/** Holds at other replicas end without a word to this one. */
const POLL_MS = 100;

type Answer = PayersDenial | Holds;
type Ask = () => Soon<Answer>;

interface Waiter {
  ask: Ask;
  resolve(answer: Answer): void;
}

const mustWait = (answer: Answer) => 'limit' in answer && answer.isHeld;

/** A plain timeout would read as if the provider were slow. */
function explained(reason: Failure): Failure {
  if (reason.status !== 504) return reason;
  const why = 'it was waiting for other calls, which hold the rest of a limit; max_tokens makes their holds smaller';
  return new Failure(reason.code, `${reason.message}: ${why}`, reason.details);
}

/** The calls of one account that only other calls' holds stand in the way of. They go on in the order of their arrival. */
class HoldQueue {
  readonly #waiting = new Set<Waiter>();
  #isAsking = false;
  /** Whether a hold ended while the store was being asked. */
  #isStale = false;
  #timer: NodeJS.Timeout | undefined;

  /** Gives a hold, or a denial that waiting would not lift. */
  take(ask: Ask, cancellation: Cancellation): Soon<Answer> {
    if (this.#waiting.size > 0) return this.#wait(ask, cancellation);
    const answer = ask();
    const next = (known: Answer) => (mustWait(known) ? this.#wait(ask, cancellation) : known);
    return answer instanceof Promise ? answer.then(next) : next(answer);
  }

  /** To be called when a hold has ended. */
  wake(): void {
    this.#isStale = true;
    if (this.#waiting.size > 0 && !this.#isAsking) void this.#serve();
  }

  #wait(ask: Ask, cancellation: Cancellation): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        ask,
        resolve(answer) {
          stopListening();
          resolve(answer);
        },
      };
      this.#waiting.add(waiter);
      const stopListening = cancellation.onCancel((reason) => {
        this.#waiting.delete(waiter);
        reject(explained(reason));
      });
      this.#poll();
    });
  }

  async #serve(): Promise<void> {
    this.#isAsking = true;
    for (let [first] = this.#waiting; first; [first] = this.#waiting) {
      this.#isStale = false;
      const answer = await first.ask();
      if (mustWait(answer)) {
        if (!this.#isStale) break;
      } else if (this.#waiting.delete(first)) first.resolve(answer);
      else if ('settle' in answer) answer.settle();
    }
    this.#isAsking = false;
    this.#poll();
  }

  #poll(): void {
    if (this.#waiting.size === 0 || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.wake();
    }, POLL_MS);
  }
}

export class HoldQueues {
  readonly #byAccount = new Map<string, HoldQueue>();
  /** By the account of a limit that they share, the queues that wait, in turn. */
  readonly #sharing = new Map<string, Set<HoldQueue>>();

  /** Each key has a queue, so that one which waits for its own holds keeps no colleague waiting. */
  take(account: string, shared: string, ask: Ask, cancellation: Cancellation): Soon<Answer> {
    const queue = this.#byAccount.get(account) ?? new HoldQueue();
    const sharing = this.#sharing.get(shared) ?? new Set();
    this.#byAccount.set(account, queue);
    this.#sharing.set(shared, sharing);
    return queue.take(() => andThen(ask(), (answer) => this.#note(answer, queue, sharing)), cancellation);
  }

  /** To be called when a hold has ended. */
  wake(account: string, shared: string): void {
    for (const queue of [...(this.#sharing.get(shared) ?? [])]) queue.wake();
    this.#byAccount.get(account)?.wake();
  }

  /** A key that was served goes behind those that still wait. */
  #note(answer: Answer, queue: HoldQueue, sharing: Set<HoldQueue>): Answer {
    if (mustWait(answer)) sharing.add(queue);
    else sharing.delete(queue);
    return answer;
  }
}
