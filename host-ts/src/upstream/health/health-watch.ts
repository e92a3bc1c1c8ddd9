import type { Failure } from '../../base/errors.ts';
import type { Attempt } from '../calls/attempt.ts';
import { BYTES_PER_TOKEN } from '../offers/estimate.ts';
import type { Breakers } from './breakers.ts';
import { isOfLargeRequests, isProviderFault } from './evidence.ts';
import { blamedId, keyId } from './keys.ts';
import type { OfferHistory } from './offer-history.ts';
import { conclusiveMs, type Delivery, NEARLY_ALL, standbyMs, tellingMs, type Wait } from './patience.ts';

/** Follows one attempt, and tells the breakers what it showed of its offer. */
export class HealthWatch implements Wait {
  readonly delivery: Delivery;
  readonly usualMs: number;
  readonly #breakers: Breakers;
  readonly #offerId: string;
  readonly #attempt: Attempt;
  readonly #account: string | undefined;
  readonly #history: OfferHistory;
  readonly #endProbe: (() => void) | undefined;
  /** Set where the provider has several keys. */
  readonly #keyId: string | undefined;
  readonly #endKeyProbe: (() => void) | undefined;
  #stopTimer: (() => void) | undefined;

  constructor(breakers: Breakers, offerId: string, attempt: Attempt, delivery: Delivery, account: string | undefined) {
    this.#account = account;
    this.#breakers = breakers;
    this.#offerId = offerId;
    this.#attempt = attempt;
    this.#history = breakers.histories.of(offerId);
    this.#endProbe = breakers.probe(offerId);
    const { keyName } = attempt.target.provider;
    this.#keyId = keyName && keyId(offerId, keyName);
    this.#endKeyProbe = this.#keyId ? breakers.probe(this.#keyId) : undefined;
    this.#history.recordStart(delivery, attempt.startedAt);
    this.delivery = delivery;
    this.usualMs = this.#history.usualMs(delivery);
  }

  /**
   * Calls `action` once, if the provider says nothing for too long before its answer has begun. `deadline` is that of the
   * whole call, since a standby does not share this attempt's own timeout.
   */
  onSilence(deadline: number, action: () => void): void {
    const attempt = this.#attempt;
    const { clock, target, startedAt } = attempt;
    const ms = standbyMs(this, target.provider, deadline - startedAt, this.#endProbe !== undefined);
    if (ms === Infinity) return;
    const listen = (waitMs: number) => {
      const { heardAt } = attempt;
      this.#stopTimer = clock.after(waitMs, () => {
        if (attempt.committedAt !== undefined) return;
        if (attempt.heardAt === heardAt) action();
        else listen(Math.max(0, attempt.heardAt + ms - clock.now()));
      });
    };
    listen(ms);
  }

  succeeded(now: number): void {
    const { committedAt = now, startedAt, usage, outputBytes } = this.#attempt;
    // Over the whole attempt, since a model may think or buffer before its first content.
    const tokens = usage?.output ?? (this.delivery === 'stream' ? outputBytes / BYTES_PER_TOKEN : 0);
    const speed = tokens > 0 ? (1000 * tokens) / Math.max(1, now - startedAt) : undefined;
    this.#history.recordAnswer(this.delivery, committedAt - startedAt, speed, now);
    this.#breakers.recordSuccess(this.#offerId);
    if (this.#keyId) this.#breakers.recordSuccess(this.#keyId);
  }

  failed(failure: Failure, askedTokens: number): void {
    // A reply that was generated and billed shows a provider at work, whatever the model wrote.
    if (failure.code === 'bad_response' && this.#attempt.usage?.output) return;
    const id = blamedId(this.#offerId, this.#attempt.target.provider.keyName, failure);
    const isFault = isProviderFault(failure, askedTokens);
    if (isFault || isOfLargeRequests(failure)) this.#breakers.cooling.record(id, failure, isFault);
    if (!isFault) return;
    this.#history.recordFault();
    if (failure.details.operatorTimeout) this.#breakers.recordSilence(this.#offerId, 'timed out', this.#account);
    else this.#breakers.recordFault(id, failure, this.#account);
  }

  /** For an attempt that was ended from outside. Its silence counts, unless the offer answered others meanwhile. */
  abandoned(now: number, deadlineMs: number): void {
    const { committedAt, heardAt, startedAt } = this.#attempt;
    if (committedAt !== undefined || this.#history.answeredAt > heardAt) return;
    const isConclusive = now - heardAt >= conclusiveMs(this, deadlineMs);
    // Signs of life are worth nothing once they have used up the operator's deadline.
    const isLate = now - startedAt >= NEARLY_ALL * deadlineMs;
    if (!isConclusive && !isLate && now - heardAt < tellingMs(this)) return;
    this.#history.recordFault();
    const silence = isConclusive ? 'conclusive' : isLate ? 'timed out' : 'given up';
    this.#breakers.recordSilence(this.#offerId, silence, this.#account);
  }

  /** Whether the offer has said nothing since the attempt began, to it or to any other. */
  get isOfferSilent(): boolean {
    const { heardAt, startedAt } = this.#attempt;
    return heardAt === startedAt && !(this.#history.answeredAt > startedAt);
  }

  end(): void {
    this.#stopTimer?.();
    this.#endProbe?.();
    this.#endKeyProbe?.();
  }
}
