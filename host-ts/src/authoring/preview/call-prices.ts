/** The most that some calls can cost, at the dearest offer that might serve them. */

import { mayUse } from '../../gateway/access/permissions.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { Job } from '../../gateway/job.ts';
import { PREAMBLE_TOKENS } from '../../gateway/limits/worst-case.ts';
import { askedOutput, mostTokens, upperCost } from '../../upstream/offers/estimate.ts';
import type { Offer } from '../../upstream/offers/offer.ts';
import { nameOf } from '../../upstream/router/no-candidates.ts';
import { transformParameters } from '../../upstream/router/transform-parameters.ts';
import type { ForeseenCall } from './node-calls.ts';

/** Any caller may ask for a ceiling, and others wait meanwhile. */
const MOST_PRICED = 20_000;

/** Why a cost has no ceiling. */
export class Unbounded extends Error {}

export interface Load {
  calls: number;
  /** Of all their requests together. */
  bytes: number;
  decides: boolean;
}

export interface Price {
  usd: number;
  /** The longest reply. */
  outputTokens: number;
}

type Params = Parameters<typeof askedOutput>[0];

function priceAt(offer: Offer, params: Params, { calls, bytes, decides }: Load): Price {
  const { candidate, target, callKind } = offer;
  if (typeof candidate.price_in !== 'number' || typeof candidate.price_out !== 'number')
    throw new Unbounded(`${nameOf(offer)} has no price; give the offer price_in and price_out`);
  const isChat = callKind === 'chat' || target.emulated;
  // A chat model that decides gets its questions twice, as instructions and as a schema.
  const tokens = isChat && decides ? 2 * bytes + calls * PREAMBLE_TOKENS : bytes;
  const one = mostTokens(offer, tokens, params);
  if (isChat && !askedOutput(params)) {
    const most = target.maxOutputTokens ?? target.profile?.max_output_tokens ?? candidate.capabilities?.context;
    if (typeof most === 'number') one.output = most;
    else if (candidate.price_out > 0)
      throw new Unbounded(
        `neither it nor ${nameOf(offer)} has a limit on output tokens; give the node max_tokens, or the offer max_output_tokens`,
      );
  }
  // At the rates of the largest call that there could be, since a long prompt may be dearer by the token.
  const inputCost = upperCost(offer, { ...one, output: 0 });
  const fullCalls = Math.min(calls, Math.max(1, tokens / (one.input || 1)));
  return { usd: fullCalls * inputCost + calls * (upperCost(offer, one) - inputCost), outputTokens: one.output };
}

export function pricesFor({ calls: door, settings }: Gateway, job: Job) {
  const router = door.healthyRouter();
  const scope = door.scopeOf(job, 1);
  const context = { request: {}, seed: 1, state: {} };
  let priced = 0;
  return (call: ForeseenCall, load: Load): Price => {
    if ('note' in call) throw new Unbounded(call.note);
    const { selection, params } = call;
    priced += selection.pool.offers.length;
    if (priced > MOST_PRICED) throw new Unbounded('the flow has too many pairs of a call and an offer to price');
    // Those that the selector leaves out count too, since they move up when others fail.
    const rejected = new Set(router.rank(selection, scope).rejected.map(({ index }) => index));
    const dearest = { usd: 0, outputTokens: 0 };
    for (const [index, offer] of selection.pool.offers.entries()) {
      if (load.calls === 0 || rejected.has(index) || !mayUse(job.rights, settings, offer.candidate)) continue;
      const { transform } = selection.policy;
      const sent = load.decides ? params : transformParameters(transform, params, offer.candidate, context).params;
      const { usd, outputTokens } = priceAt(offer, sent, load);
      dearest.usd = Math.max(dearest.usd, usd);
      dearest.outputTokens = Math.max(dearest.outputTokens, outputTokens);
    }
    return dearest;
  };
}
