import type { Usage } from '../chat/usage.ts';
import type { Failure } from '../errors.ts';
import type { ActionVerb, Policy, Ranking } from '../policy/types.ts';
import { Bill } from './cost.ts';
import type { Offer, OfferPool } from './offer.ts';

export interface AttemptRecord {
  offer: Offer;
  startedAt: number;
  latencyMs: number;
  cost: number | null;
  usage: Usage | undefined;
  failure?: Failure;
  /** What the fail plan did next. */
  action?: ActionVerb;
}

/** What happened in one model call. The router fills it in as it goes, so that a failed call has one too. */
export class CallTrace {
  readonly attempts: AttemptRecord[] = [];
  readonly bill = new Bill();
  ranked: { policy: Policy; pool: OfferPool; ranking: Ranking; seed: number } | undefined;

  /** The offer that answered, or the last one tried. */
  get offer(): Offer | undefined {
    return this.attempts.at(-1)?.offer;
  }
}
