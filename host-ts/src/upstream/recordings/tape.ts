import { hash } from 'node:crypto';
import { inTurn } from '../../base/account.ts';
import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { shareOf } from '../../base/share-of.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Attempt } from '../calls/attempt.ts';
import { attemptCost } from '../offers/cost.ts';
import type { Offer } from '../offers/offer.ts';
import type { AttemptPass } from '../router/gate.ts';
import type { Medium } from './media.ts';
import { fileNameOf, type RecordedCall, type Recording, stemOf } from './recording.ts';
import { Timeline } from './timeline.ts';

/** Its text, its values, and the text and bytes of its file. */
const COPIES_OF_A_CALL = 4;

/** One attempt, and the way to really make it. */
export interface Cue<Result> {
  medium: Medium<Result>;
  offer: Offer;
  attempt: Attempt;
  params: ReadonlyMap<string, Json>;
  send(): Promise<Result>;
  /** Throws for an answer that a bound on its cost has cut short, which is then not kept. */
  verify: AttemptPass['verify'];
}

/** What a tape needs of the recordings, which outlive it. */
export interface TapeDeck {
  readonly mayCall: boolean;
  find(file: string): Recording | undefined;
  isOwn(file: string): boolean;
  underWay(file: string): Promise<void> | undefined;
  begin(file: string): () => void;
  save(file: string, recording: Omit<Recording, 'format'>): Promise<void>;
  miss(call: RecordedCall): Promise<Failure>;
}

/** One request's use of the recordings. */
export class Tape {
  readonly timeline = new Timeline();
  /** What its real calls are known to have cost. */
  paidUsd = 0;
  /** How many calls were answered from an earlier run, and how many from an equal call that this process made. */
  replays = 0;
  repeats = 0;
  readonly #recordings: TapeDeck;
  readonly #request: Cancellation;
  readonly #seed: string;
  /** By stem, which repeats are taken, so that equal calls, such as three drafts, each have their own file. */
  readonly #taken = new Map<string, boolean[]>();
  #draws = 0;

  /** `asked` is what the request asks, which settles its draws. */
  constructor(recordings: TapeDeck, request: Cancellation, asked: string) {
    this.#recordings = recordings;
    this.#request = request;
    this.#seed = hash('sha1', asked);
  }

  get isOnlyReplay(): boolean {
    return !this.#recordings.mayCall;
  }

  /** The same in every run of a request, so that a replay takes the paths that were recorded. */
  readonly random = (): number => shareOf(`${this.#seed}${this.#draws++}`);

  async play<Result>(cue: Cue<Result>): Promise<Result> {
    const { medium, offer, params } = cue;
    const request = await medium.describe(offer.target, params);
    cue.attempt.cancellation.account.hold(COPIES_OF_A_CALL * request.length);
    const call = { kind: medium.kind, model: offer.candidate.model_family, request };
    const stem = stemOf(call);
    const taken = this.#taken.get(stem) ?? [];
    const repeat = taken.indexOf(false) + 1 || taken.length + 1;
    const file = fileNameOf(stem, repeat);
    taken[repeat - 1] = true;
    this.#taken.set(stem, taken);
    try {
      const recordings = this.#recordings;
      for (let other = recordings.underWay(file); other; other = recordings.underWay(file)) await other;
      const found = recordings.find(file);
      if (found && !(found.error?.unfit === 'unless_last' && cue.attempt.isLastResort))
        return await this.#replay(cue, found, recordings.isOwn(file));
      if (!recordings.mayCall) throw await recordings.miss(call);
      return await this.#record(cue, call, file, repeat).finally(recordings.begin(file));
    } catch (error) {
      // A retry is the same call again.
      taken[repeat - 1] = false;
      // It ends the whole request, so that no fallback can pass for an answer. Other calls end with a copy.
      if (error instanceof Failure && error.code === 'not_recorded')
        this.#request.cancel(new Failure(error.code, error.message));
      throw error;
    }
  }

  async #replay<Result>({ medium, attempt }: Cue<Result>, recording: Recording, isOwn: boolean): Promise<Result> {
    const { reply, error, usage, cost_usd: cost, latency_ms: latencyMs } = recording;
    await this.timeline.wait(latencyMs);
    if (attempt.cancellation.reason) throw attempt.cancellation.reason;
    if (isOwn) this.repeats++;
    else this.replays++;
    attempt.isWritten = !error?.unfit;
    attempt.usage = usage;
    attempt.replayed = { cost, latencyMs };
    if (error)
      throw new Failure(error.code, error.message, {
        providerStatus: error.status,
        fitsAsLastResort: error.unfit === 'unless_last',
      });
    return medium.give(reply ?? {}, usage);
  }

  async #record<Result>(cue: Cue<Result>, call: RecordedCall, file: string, repeat: number): Promise<Result> {
    const { medium, offer, attempt } = cue;
    if (attempt.cancellation.reason) throw attempt.cancellation.reason;
    const [begunAt, startedAt] = [this.timeline.now, attempt.clock.now()];
    const save = (outcome: Pick<Recording, 'reply' | 'error'> | undefined) => {
      const latency = attempt.clock.now() - startedAt;
      const cost = attemptCost(attempt.billable, attempt.usage, offer.pricing);
      this.timeline.reach(begunAt + Math.round(latency));
      this.paidUsd += cost ?? 0;
      if (!outcome) return undefined;
      return this.#recordings.save(file, {
        kind: call.kind,
        model: call.model,
        repeat: repeat > 1 ? repeat : undefined,
        request: JSON.parse(call.request),
        ...outcome,
        usage: attempt.usage && recordedUsage(attempt.usage),
        cost_usd: cost,
        latency_ms: Math.round(latency),
      });
    };
    let result: Result;
    try {
      result = await cue.send();
      cue.verify?.(attempt.usage);
    } catch (error) {
      await save(isProvidersOwn(error, attempt) ? { error: errorOf(error, attempt) } : undefined);
      throw error;
    }
    await inTurn(attempt.cancellation.account, () => save({ reply: medium.keep(result) }));
    return result;
  }
}

function recordedUsage({ input, output, ...rest }: NonNullable<Attempt['usage']>): Recording['usage'] {
  const parts = (['cacheRead', 'cacheWrite', 'cacheWrite1h', 'reasoning'] as const).map((name) => [
    name,
    rest[name] || undefined,
  ]);
  return { input, output, ...Object.fromEntries(parts) };
}

/** A cancelled call, or one that a limit of ours ended, would not end so again. */
function isProvidersOwn(error: unknown, { cancellation }: Attempt): error is Failure {
  if (!(error instanceof Failure) || error.details.limit || error.details.isMasks) return false;
  return error !== cancellation.reason || error.code === 'timeout';
}

function errorOf({ code, message, details }: Failure, { isWritten }: Attempt): Recording['error'] {
  const unfit = isWritten ? undefined : details.fitsAsLastResort ? 'unless_last' : 'always';
  return { code, message, status: details.providerStatus, unfit };
}
