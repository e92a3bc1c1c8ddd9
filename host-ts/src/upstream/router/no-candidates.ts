import { Failure } from '../../base/errors.ts';
import type { Ranking } from '../../ir/policy/types.ts';
import type { Offer, OfferPool } from '../offers/offer.ts';

const MAX_REASONS_IN_MESSAGE = 20;

export const nameOf = ({ candidate }: Offer) => `${candidate.provider_id}/${candidate.model_family}`;

const lacksCapability = ({ reason }: { reason: string }) => reason.startsWith('missing_capability:');

/** `named` are those of the rejected offers that the caller may hear of. */
export function noCandidates({ offers }: OfferPool, { rejected, ordered }: Ranking, named = rejected): Failure {
  const reasons = named
    .slice(0, MAX_REASONS_IN_MESSAGE)
    .map(({ index, reason }) => `${nameOf(offers[index] as Offer)} (${reason.slice(0, 200)})`);
  if (named.length > reasons.length) reasons.push(`and ${named.length - reasons.length} more`);
  if (ordered.length > 0) reasons.push('the rest were disabled earlier in this request');
  else if (rejected.length < offers.length) reasons.push("the policy's selector leaves out the rest");
  const why =
    offers.length === 0 ? 'none is configured for this kind of call' : reasons.join(', ') || 'this key may call none';
  const isLasting = rejected.length > 0 && rejected.length === offers.length && rejected.every(lacksCapability);
  const hint = isLasting ? "; if a model has what is missing, the operator can say so in its offer's capabilities" : '';
  return new Failure('no_candidates', `no offer can serve this call: ${why}${hint}`, { isLasting });
}
