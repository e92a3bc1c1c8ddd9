import type { CallPlace } from '../../base/account.ts';
import { Failure } from '../../base/errors.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Attempt } from '../calls/attempt.ts';
import { HealthWatch } from '../health/health-watch.ts';
import { attemptCost } from '../offers/cost.ts';
import { askedOutput, likelyCost } from '../offers/estimate.ts';
import type { Offer } from '../offers/offer.ts';
import type { AttemptRecord } from './call-trace.ts';
import type { Routing } from './model-call.ts';
import { transformParameters } from './transform-parameters.ts';

export type Outcome<Result> =
  | { result: Result }
  | { failure: Failure; record: AttemptRecord; committed: boolean; askedTokens: number }
  /** The offer's format cannot carry the request, so nothing was sent. */
  | { failure: Failure; record?: undefined };

/** One attempt: it passes the gate, takes its place, is sent, and is entered in the trace, the bill and its offer's health. */
export async function attemptOffer<Result>(
  routing: Routing<Result>,
  offer: Offer,
  outer: Cancellation,
  onSilence: (() => void) | undefined,
  isLastResort: boolean,
): Promise<Outcome<Result>> {
  const { call, scope, context } = routing;
  const { clock, transport, breakers } = routing.options;
  const parameters = transformParameters(call.policy.transform, call.params, offer.candidate, context);
  const gated = { cancellation: outer, messages: call.messages, native: call.native };
  const admitted = scope.gate?.admit(offer, call.contentBytes, parameters.params, gated);
  const pass = admitted instanceof Promise ? await admitted : admitted;
  let place: CallPlace | undefined;
  try {
    const started = outer.reason ? undefined : outer.account.startCall(call.contentBytes, outer);
    place = started instanceof Promise ? await started : started;
    if (!place || outer.reason) throw outer.reason;
  } catch (failure) {
    place?.leave();
    pass?.settle();
    throw failure;
  }
  const params = pass?.params ?? parameters.params;
  const cancellation = withOwnTimeout(routing, offer, outer, parameters.timeoutMs);
  const startedAt = clock.now();
  const attempt: Attempt = {
    target: offer.target,
    state: scope.state,
    transport,
    clock,
    cancellation,
    firstTokenTimeoutMs: parameters.firstTokenTimeoutMs,
    isLastResort,
    fitting: undefined,
    startedAt,
    heardAt: startedAt,
    committedAt: undefined,
    isWritten: false,
    billable: false,
    outputBytes: 0,
    runningUsage: undefined,
    usage: undefined,
  };
  const delivery = call.delivery === 'decisions' && offer.target.emulated ? 'emulated' : call.delivery;
  const health = new HealthWatch(breakers, offer.id, attempt, delivery, scope.account);
  if (onSilence) {
    health.onSilence(outer.deadline, () => {
      pass?.onSilence?.();
      place.onSilence();
      onSilence();
    });
  }
  let record: AttemptRecord | undefined = { offer, startedAt, latencyMs: 0, cost: 0, usage: undefined };
  try {
    const send = () => place.measure(() => call.send(attempt, params, pass?.params !== undefined));
    const { medium } = call;
    const result = await (medium && scope.tape
      ? scope.tape.play({ medium, offer, attempt, params: parameters.params, send, verify: pass?.verify })
      : send());
    if (!attempt.replayed) health.succeeded(clock.now());
    pass?.verify?.(attempt.usage);
    return { result };
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    if (failure.code === 'bad_request' && !attempt.isWritten) {
      record = undefined;
      return { failure };
    }
    if (failure.details.isMasks || failure.code === 'not_recorded') {
      record = undefined;
      throw failure;
    }
    record.failure = failure;
    const askedTokens = failure.code === 'rate_limit' ? call.inputTokens() + askedOutput(params) : 0;
    const isGivenUp = failure === outer.reason || failure.details.operatorTimeout === false;
    if (isGivenUp) health.abandoned(clock.now(), scope.deadlineMs);
    else if (!attempt.replayed) health.failed(failure, askedTokens);
    return { failure, record, committed: attempt.committedAt !== undefined, askedTokens };
  } finally {
    health.end();
    place.leave();
    if (cancellation !== outer) cancellation.release();
    if (record) {
      record.latencyMs = clock.now() - startedAt;
      record.usage = attempt.usage;
      record.fitted = attempt.fitting?.notes;
      record.cost = attemptCost(attempt.billable, attempt.usage, offer.pricing);
      if (attempt.replayed) Object.assign(record, attempt.replayed, { isReplayed: true });
      if (record.cost === null) {
        const hasHung = record.failure?.details.operatorTimeout === true && health.isOfferSilent;
        record.estimate = likelyCost(record, attempt, call, params, hasHung);
      }
      call.trace.add(record, !record.failure || attempt.committedAt !== undefined);
    }
    pass?.settle(record);
  }
}

function withOwnTimeout(
  { call, options }: Routing<unknown>,
  offer: Offer,
  outer: Cancellation,
  policyMs = Infinity,
): Cancellation {
  const providerMs = offer.target.provider.timeoutMs ?? Infinity;
  const ms = Math.min(providerMs, policyMs);
  if (ms === Infinity) return outer;
  const operatorTimeout = call.trusted || ms === providerMs;
  const reason = () => new Failure('timeout', `no answer within ${ms} ms`, { operatorTimeout });
  return outer.withTimeout(options.clock, ms, reason);
}
