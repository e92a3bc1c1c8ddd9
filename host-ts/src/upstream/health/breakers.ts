import { LRUCache } from 'lru-cache';
import type { Failure } from '../../base/errors.ts';
import type { Clock } from '../../base/time/clock.ts';
import { type Capacity, LocalCapacity } from '../spread/capacity.ts';
import { Cooling } from './cooling.ts';
import { OfferHistories } from './offer-history.ts';

export const FAULTS_TO_OPEN = 3;
export const OPEN_MS = 30_000;
const LEAST_OPEN_MS = 1000;
const MOST_OPEN_MS = 240_000;

/** Long enough to open a breaker, cut off by the operator's timeout, or given up on by its caller before either. */
export type Silence = 'conclusive' | 'timed out' | 'given up';

/** What has gone wrong at an offer since it last answered. */
export interface Outage {
  faults: number;
  openUntil: number;
  /** The attempts in flight that test whether it is back. */
  probes: number;
  /** How often in a row it has been silent; 0 when its last fault was of another kind. */
  silences: number;
  /** Set when its provider has asked not to be called for a while. */
  rest: { until: number; code: Failure['code'] } | undefined;
  /** The account whose calls gave all the evidence, if one did. Its own requests may be the cause. */
  witness: string | undefined;
  /** Whether that evidence is only that it would not wait. */
  isImpatience: boolean;
}

const NO_OUTAGE: Outage = {
  faults: 0,
  openUntil: 0,
  probes: 0,
  silences: 0,
  rest: undefined,
  witness: undefined,
  isImpatience: false,
};

/** What one account alone has met keeps no other from trying the offer. */
export const isHeldAgainst = ({ witness }: Outage, account: string | undefined) =>
  witness === undefined || account === undefined || witness === account;

/** The health of offers, by their ids. */
export interface Breakers {
  readonly histories: OfferHistories;
  readonly cooling: Cooling;
  readonly capacity: Capacity;
  /** A cooling offer counts as open. One that is open for another `account`'s impatience does not. */
  isOpen(offerId: string, account?: string): boolean;
  outageOf(offerId: string): Readonly<Outage> | undefined;
  /** Once a breaker has opened, it stays so for others while an attempt tests the offer. Returns what ends the test. */
  probe(offerId: string): (() => void) | undefined;
  recordSuccess(offerId: string): void;
  recordFault(offerId: string, failure?: Failure, account?: string): void;
  recordSilence(offerId: string, silence: Silence, account?: string): void;
  open(offerId: string, ms: number): void;
}

export class LocalBreakers implements Breakers {
  readonly histories = new OfferHistories();
  readonly cooling: Cooling;
  readonly capacity: Capacity;
  /** It is bounded, since callers can name ever-new models at some providers. */
  private readonly outages = new LRUCache<string, Outage>({ max: 10_000 });
  private readonly clock: Clock;

  constructor(clock: Clock, capacity: Capacity = new LocalCapacity(clock)) {
    this.cooling = new Cooling(clock);
    this.capacity = capacity;
    this.clock = clock;
  }

  isOpen(offerId: string, account?: string): boolean {
    if (this.cooling.msLeft('soft', offerId) > 0) return true;
    const outage = this.outages.get(offerId);
    if (!outage || (outage.isImpatience && !isHeldAgainst(outage, account))) return false;
    return outage.probes > 0 || outage.openUntil > this.clock.now();
  }

  outageOf(offerId: string): Outage | undefined {
    return this.outages.get(offerId);
  }

  probe(offerId: string): (() => void) | undefined {
    const outage = this.outages.get(offerId);
    if (!outage || outage.faults < FAULTS_TO_OPEN) return undefined;
    outage.probes++;
    return () => void outage.probes--;
  }

  recordSuccess(offerId: string): void {
    this.outages.delete(offerId);
  }

  /** The count survives an open spell, so an offer that is still down is shut again by its first fault. */
  recordFault(offerId: string, failure?: Failure, account?: string): void {
    const outage = this.witnessed(offerId, account, false);
    outage.silences = 0;
    outage.rest = undefined;
    if (++outage.faults < FAULTS_TO_OPEN) return;
    const asked = failure?.details.retryAfterMs;
    if (failure && asked) outage.rest = { until: this.clock.now() + Math.min(asked, OPEN_MS), code: failure.code };
    this.open(offerId, Math.min(Math.max(asked ?? OPEN_MS, LEAST_OPEN_MS), MOST_OPEN_MS));
  }

  /** Testing a silent offer keeps a caller waiting, so each spell lasts twice as long as the one before. */
  recordSilence(offerId: string, silence: Silence, account?: string): void {
    const outage = this.witnessed(offerId, account, silence === 'given up');
    outage.faults += silence === 'conclusive' ? FAULTS_TO_OPEN : 1;
    const isNewSpell = outage.openUntil > 0 && outage.openUntil <= this.clock.now();
    outage.silences = Math.max(1, outage.silences + Number(isNewSpell));
    if (outage.faults < FAULTS_TO_OPEN) return;
    this.open(offerId, Math.min(OPEN_MS * 2 ** (outage.silences - 1), MOST_OPEN_MS));
  }

  open(offerId: string, ms: number): void {
    const outage = this.begin(offerId);
    outage.openUntil = Math.max(outage.openUntil, this.clock.now() + ms);
  }

  private witnessed(offerId: string, account: string | undefined, isImpatience: boolean): Outage {
    const isFirst = !this.outages.has(offerId);
    const outage = this.begin(offerId);
    outage.witness = isFirst || outage.witness === account ? account : undefined;
    outage.isImpatience = isImpatience && (isFirst || outage.isImpatience);
    return outage;
  }

  private begin(offerId: string): Outage {
    const outage = this.outages.get(offerId) ?? { ...NO_OUTAGE };
    this.outages.set(offerId, outage);
    return outage;
  }
}
