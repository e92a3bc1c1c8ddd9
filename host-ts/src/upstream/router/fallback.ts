import { Failure } from '../../base/errors.ts';
import type { Cancellation, Lane } from '../../base/time/cancellation.ts';
import { laneOf, Overtaken, withStandby } from '../../base/time/standby.ts';
import type { ActionVerb, Candidate } from '../../ir/policy/types.ts';
import { isHeldAgainst } from '../health/breakers.ts';
import { isProviderFault } from '../health/evidence.ts';
import { blamedId, isOfTheKey } from '../health/keys.ts';
import type { Offer } from '../offers/offer.ts';
import { attemptOffer } from './attempt-offer.ts';
import type { AttemptRecord } from './call-trace.ts';
import { mayFollow, nextStep, verbAfterRetries } from './fail-plan.ts';
import type { Routing } from './model-call.ts';
import { nameOf } from './no-candidates.ts';
import { attemptWithin, waysTo } from './offer-access.ts';

const PROBE_RETRY_MS = 1000;

/** No offer is left in the order. It never leaves the router. */
export class Exhausted extends Failure {
  constructor() {
    super('no_candidates', 'no offer is left');
  }
}

/** Tries the offers of one call in order, as its fail plan directs. */
export class Fallback<Result> {
  /** Those that cannot carry the request or have no room for it, which were therefore not called. */
  unfit: Map<Candidate, Failure> | undefined;
  readonly #routing: Routing<Result>;
  readonly #work: Lane['work'];
  #order: readonly Offer[] = [];
  #firstOpen = 0;
  #attempts = 0;
  /** Those that failed, which a later order does not try again. */
  #spent: Set<Offer> | undefined;
  #isLastResort = false;
  #hasGivenWay = false;
  #failed: AttemptRecord | undefined;
  /** What the plan said of the last failure or silence. */
  #step: { verb: ActionVerb; offer: Offer } | undefined;
  /** Why an offer was not even tried, of those that are free again soonest. */
  #resting: Failure | undefined;

  constructor(routing: Routing<Result>) {
    const { delivery } = routing.call;
    this.#routing = routing;
    this.#work = delivery === 'stream' || delivery === 'whole' ? 'chat' : 'decisions';
  }

  get hasCalled(): boolean {
    return this.#attempts > 0;
  }

  run(preferred: readonly Offer[], open: readonly Offer[]): Promise<Result> {
    this.#order = open.length > 0 ? [...preferred, ...open] : preferred;
    this.#firstOpen = preferred.length;
    return this.#from(0, this.#routing.call.cancellation);
  }

  /** Tries again, with a looser fit, the offers that could have taken the request so. Undefined when there is none. */
  runLastResorts(): Promise<Result> | undefined {
    const unfit = [...(this.#routing.call.trace.unfit ?? [])];
    const offers = unfit.flatMap(([offer, { details }]) => (details.fitsAsLastResort ? offer : []));
    if (this.#isLastResort || offers.length === 0) return undefined;
    this.#isLastResort = true;
    for (const offer of offers) this.#routing.call.trace.unfit?.delete(offer);
    return this.run(offers, []);
  }

  /** What to tell the caller once the order is exhausted. */
  failure(): Failure | undefined {
    if (this.#failed?.failure) return attributed(this.#failed.failure, this.#failed.offer);
    return this.#resting ?? this.unfit?.values().next().value;
  }

  #from(start: number, cancellation: Cancellation): Promise<Result> {
    const order = this.#order;
    for (let at = start; at < order.length; at++) {
      const offer = order[at] as Offer;
      if (this.#routing.scope.disabled[offer.candidate.provider_id] || this.#spent?.has(offer)) continue;
      if (this.#step && !mayFollow(this.#step.verb, this.#step.offer, offer)) continue;
      if (at >= this.#firstOpen) {
        const lane = !this.#hasGivenWay && laneOf(cancellation, this.#work);
        if (lane) return this.#giveWay(lane, offer, cancellation).then(() => this.#from(at, cancellation));
        if (!this.#mayProbe(offer)) continue;
      }
      if (at === order.length - 1) return this.#try(offer, cancellation, false);
      return withStandby(
        cancellation,
        this.#work,
        (own) => this.#try(offer, own, true),
        (own) => this.#from(at + 1, own),
        (failure) => failure instanceof Exhausted,
      );
    }
    return Promise.reject(new Exhausted());
  }

  /** A route's further targets go before an offer whose breaker is open. */
  #giveWay(lane: Lane, offer: Offer, cancellation: Cancellation): Promise<void> {
    this.#hasGivenWay = true;
    return new Promise((resolve, reject) => {
      const stopListening = cancellation.onCancel((reason) =>
        reject(reason instanceof Overtaken ? (this.failure() ?? failedLately(offer)) : reason),
      );
      void lane.giveWay().then(stopListening).then(resolve);
    });
  }

  #mayProbe(offer: Offer): boolean {
    const { breakers, clock } = this.#routing.options;
    const outage = breakers.outageOf(offer.id);
    if (!outage || !isHeldAgainst(outage, this.#routing.scope.account)) return true;
    const restMs = (outage.rest?.until ?? 0) - clock.now();
    // A caller who had another choice is better told of its failure than kept waiting beside a probe.
    const isBeingProbed = outage.silences > 0 && outage.probes > 0 && (this.hasCalled || this.#hasGivenWay);
    if (restMs <= 0 && !isBeingProbed) return true;
    const retryAfterMs = restMs > 0 ? restMs : PROBE_RETRY_MS;
    this.#noteRest(failedLately(offer, retryAfterMs, outage.rest?.code === 'rate_limit'));
    return false;
  }

  #noteRest(failure: Failure): void {
    const waitOf = (each: Failure | undefined) => each?.details.retryAfterMs ?? Infinity;
    if (waitOf(failure) < waitOf(this.#resting)) this.#resting = failure;
  }

  #passOver(offer: Offer, failure: Failure): Exhausted {
    const { trace } = this.#routing.call;
    this.unfit ??= new Map();
    this.unfit.set(offer.candidate, attributed(failure, offer));
    trace.unfit ??= new Map();
    trace.unfit.set(offer, failure);
    this.#noteRest(attributed(failure, offer));
    return new Exhausted();
  }

  /** Ends as Exhausted when the next offer may follow. */
  async #try(offer: Offer, cancellation: Cancellation, hasNext: boolean): Promise<Result> {
    const { call, scope, options } = this.#routing;
    const onSilence = laneOf(cancellation, this.#work) && (() => this.#callStandby(offer, cancellation, hasNext));
    const ways = waysTo(offer, this.#routing);
    if (ways instanceof Failure) throw this.#passOver(offer, ways);
    for (let retries = 0, at = 0; ; ) {
      if (cancellation.reason) throw cancellation.reason;
      const way = ways[at] as Offer;
      const { keyName } = way.target.provider;
      const attempt = () => attemptOffer(this.#routing, way, cancellation, onSilence, this.#isLastResort);
      this.#attempts++;
      const outcome = await (offer.limits ? attemptWithin(offer.limits, this.#routing, way, attempt) : attempt());
      if ('result' in outcome) {
        this.#routing.placing?.answeredBy(offer, keyName);
        return outcome.result;
      }
      const { failure, record } = outcome;
      if (!record) {
        this.#attempts--;
        throw this.#passOver(offer, failure);
      }
      if (failure instanceof Overtaken) record.action = 'next_candidate';
      if (cancellation.reason) throw cancellation.reason;
      this.#failed = record;
      this.#spent ??= new Set();
      this.#spent.add(offer);

      const action = call.policy.classify(failure.code);
      if (call.trusted && action.open_breaker_ms && isProviderFault(failure, outcome.askedTokens))
        options.breakers.open(blamedId(offer.id, keyName, failure), action.open_breaker_ms);
      // The keys are one offer to the fail plan. One attempt is left for whatever it says.
      if (at + 1 < ways.length && !outcome.committed && isOfTheKey(failure) && this.#attempts + 1 < scope.maxAttempts) {
        record.action = 'next_key';
        at++;
        continue;
      }
      const { verb, delayMs } = nextStep(action, failure, retries++, cancellation.deadline - options.clock.now());
      const isLast = outcome.committed || failure.details.limit || this.#attempts >= scope.maxAttempts;
      record.action = isLast ? 'abort' : verb;
      if (record.action === 'abort') throw attributed(failure, offer);
      if (verb === 'disable_provider') scope.disabled[offer.candidate.provider_id] = true;
      this.#step = { verb, offer };
      if (verb !== 'retry_same') throw new Exhausted();
      if (delayMs > 0) await cancellation.sleep(options.clock, delayMs);
    }
  }

  /** The plan treats silence as a timeout. Where that would end the call, only a route's next target can step in. */
  #callStandby(offer: Offer, cancellation: Cancellation, hasNext: boolean): void {
    const { call, scope } = this.#routing;
    const verb = verbAfterRetries(call.policy.classify('timeout'));
    const goesOn = !hasNext || (verb !== 'abort' && this.#attempts < scope.maxAttempts);
    this.#step = { verb, offer };
    laneOf(goesOn ? cancellation : call.cancellation, this.#work)?.onSilence();
  }
}

function attributed({ code, message, details }: Failure, offer: Offer): Failure {
  return new Failure(code, `${nameOf(offer)}: ${message}`, details);
}

function failedLately(offer: Offer, retryAfterMs?: number, isLimited = false): Failure {
  const wait = retryAfterMs === undefined ? '' : `, and it is tried again in ${Math.ceil(retryAfterMs / 1000)} s`;
  const message = `${nameOf(offer)} failed lately, so its breaker is open${wait}`;
  return new Failure(isLimited ? 'rate_limit' : 'no_candidates', message, { retryAfterMs });
}
