/** The health of offers whose provider has several keys. Each key has a breaker of its own beside the offer's. */
import type { Failure } from '../../base/errors.ts';
import { OFFER_ID, OFFER_KEYS, type Offer } from '../offers/offer.ts';
import type { Breakers } from './breakers.ts';

export const keyId = (offerId: string, keyName: string) => `key ${keyName} of ${offerId}`;

/** The breaker that a failure at this offer counts against. */
export function blamedId(offerId: string, keyName: string | undefined, failure: Failure): string {
  return keyName !== undefined && isOfTheKey(failure) ? keyId(offerId, keyName) : offerId;
}

/** Whether another key may fare better. */
export function isOfTheKey({ code, details }: Failure): boolean {
  if (details.limit || details.providerStatus === 400 || details.providerStatus === 422) return false;
  return code === 'rate_limit' || code === 'auth_error' || code === 'payment_required';
}

/** `isLarge` is asked only while a limit on tokens keeps large requests away. */
export function isShut(breakers: Breakers, id: string, isLarge?: () => boolean, account?: string): boolean {
  return (
    breakers.isOpen(id, account) || (isLarge !== undefined && breakers.cooling.msLeft('large', id) > 0 && isLarge())
  );
}

/** What policies read as `breaker_open`. */
export function isAvoided(
  breakers: Breakers,
  candidate: Offer['candidate'],
  isLarge?: () => boolean,
  account?: string,
): boolean {
  if (isShut(breakers, candidate[OFFER_ID] ?? '', isLarge, account)) return true;
  return candidate[OFFER_KEYS]?.every(({ id }) => isShut(breakers, id, isLarge)) ?? false;
}
