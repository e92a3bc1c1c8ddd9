import type { Candidate, Policy, PolicyContext, Predicate, Ranking } from '../../ir/policy/types.ts';
import { LARGE_TOKENS } from '../health/evidence.ts';
import { isAvoided } from '../health/keys.ts';
import { askedOutput } from '../offers/estimate.ts';
import { OFFER_ID, type Offer } from '../offers/offer.ts';
import type { Affinity } from '../spread/affinity.ts';
import { Placing } from '../spread/placing.ts';
import type { CallTrace } from './call-trace.ts';
import { Exhausted, Fallback } from './fallback.ts';
import { lastResorts } from './last-resorts.ts';
import type { ModelCall, RequestScope, RouterOptions, Selection } from './model-call.ts';
import { asListed } from './model-list.ts';
import { noCandidates } from './no-candidates.ts';

export type { RequestScope };

type IsOpen = (candidate: Candidate) => boolean;

const NONE: readonly Offer[] = [];
const neverOpen: IsOpen = () => false;

/** Every model call passes through here, so that nothing gets round the envelope or goes unbilled. */
export class Router {
  private readonly options: RouterOptions;

  constructor(options: RouterOptions) {
    this.options = options;
  }

  /** For a call that belongs to no conversation. */
  rank(selection: Selection, scope: RequestScope): Ranking {
    const placing = this.placingOf(selection, scope, scope.selectorSeed);
    const isOpen: IsOpen = (each) => isAvoided(this.options.breakers, each, undefined, scope.account);
    const context = this.contextOf(selection, scope, placing, scope.selectorSeed, isOpen);
    return this.bound(selection.policy, scope).rank(selection.pool.candidates, context);
  }

  async call<Result>(call: ModelCall<Result>, scope: RequestScope): Promise<Result> {
    const { options } = this;
    const { pool } = call;
    const loading = call.messages && pool.hasChoice ? scope.affinity?.() : undefined;
    const affinity = loading instanceof Promise ? await loading : loading;
    // Not the request's own seed, which many clients send unchanged with every request.
    const placing = pool.hasChoice
      ? this.placingOf(call, scope, affinity?.seed ?? options.random() * 2 ** 31, affinity)
      : undefined;
    const seed = scope.seed ?? affinity?.seed ?? scope.selectorSeed;
    const isLarge = options.breakers.cooling.isActive ? sizeTest(call) : undefined;
    const isOpen: IsOpen = (each) => isAvoided(options.breakers, each, isLarge, scope.account);
    const context = this.contextOf(call, scope, placing, scope.seed, isOpen);
    const fallback = new Fallback({ call, scope, options, context, placing, isLarge });
    let first: CallTrace['ranked'];
    for (let policy = this.bound(call.policy, scope); ; ) {
      const ranking = policy.rank(pool.candidates, this.contextOf(call, scope, placing, seed, isOpen));
      const isSteered = ranking.rejected.some(({ index }) => isOpen(pool.candidates[index] as Candidate));
      const unsteered = isSteered
        ? policy.rank(pool.candidates, this.contextOf(call, scope, placing, seed, neverOpen))
        : ranking;
      const shown = asListed(ranking.ordered.length > 0 ? ranking : unsteered, pool, scope.envelopes);
      call.trace.ranked = { policy: call.policy, pool, ranking: shown, seed };
      first ??= call.trace.ranked;
      const preferred = ranking.ordered.map(({ index }) => pool.offers[index] as Offer);
      const open = isSteered ? lastResorts(pool, preferred, unsteered, options.breakers, isOpen) : NONE;
      const unfit = fallback.unfit?.size;
      try {
        return await fallback.run(preferred, open);
      } catch (error) {
        if (!(error instanceof Exhausted)) throw error;
        // Offers that could not take the request may have kept others that can from the selector's list.
        if (fallback.unfit && fallback.unfit.size !== unfit) {
          policy = this.bound(without(call.policy, fallback.unfit), scope);
          continue;
        }
      }
      const giveUp = (error?: unknown): never => {
        throw error && !(error instanceof Exhausted)
          ? error
          : (fallback.failure() ?? noCandidates(pool, unsteered, asListed(unsteered, pool, scope.envelopes).rejected));
      };
      if (fallback.unfit) call.trace.ranked = first;
      return fallback.runLastResorts()?.catch(giveUp) ?? giveUp();
    }
  }

  private bound(policy: Policy, { envelopes }: RequestScope): Policy {
    const { envelope } = this.options;
    let bound = envelope ? policy.within(envelope) : policy;
    for (const own of envelopes) bound = bound.within(own);
    return bound;
  }

  private placingOf({ policy, pool, requirements }: Selection, scope: RequestScope, seed: number, affinity?: Affinity) {
    const levels = policy.fingerprint === this.options.defaultPolicy?.fingerprint;
    return new Placing({ policy, pool, requirements, levels, seed, requestSeed: scope.seed, affinity });
  }

  private contextOf(
    { requirements, delivery }: Selection,
    { disabled }: RequestScope,
    placing: Placing | undefined,
    seed: number | undefined,
    isBreakerOpen: IsOpen,
  ): PolicyContext {
    const { breakers, clock, credits } = this.options;
    return {
      request: { requirements },
      seed,
      isBreakerOpen,
      isCacheHot: placing?.isCacheHot,
      order: placing?.order,
      measure: (candidate: Offer['candidate'], field) =>
        breakers.histories.of(candidate[OFFER_ID] ?? '').read(field, clock.now(), delivery),
      state: { disabled, credits },
    };
  }
}

function sizeTest(call: ModelCall<unknown>): () => boolean {
  let isLarge: boolean | undefined;
  return () => {
    isLarge ??= call.inputTokens() + askedOutput(call.params) >= LARGE_TOKENS;
    return isLarge;
  };
}

function without(policy: Policy, unfit: ReadonlyMap<Candidate, Error>): Policy {
  const fits: Predicate = [{ encoding: '(fits)', test: (candidate) => unfit.get(candidate)?.message }];
  return policy.within(fits);
}
