import { createHash, hash } from 'node:crypto';
import type { Json } from '../../base/json/json.ts';
import { sortedMembers } from '../../base/json/sorted-members.ts';
import { writeParts } from '../../base/json/write.ts';
import type { Policy, Predicate } from '../../ir/policy/types.ts';
import type { CallSite } from '../../upstream/calls/interceptor.ts';
import type { OfferPool } from '../../upstream/offers/offer.ts';

/** They say how an answer travels, and nothing of what it is. */
const OF_DELIVERY = new Set(['stream_options', 'prompt_cache_key']);

export const sorted = (members: ReadonlyMap<string, Json> | undefined) =>
  sortedMembers([...(members ?? [])].filter(([name]) => !OF_DELIVERY.has(name)));

/** Digests what `describe` says of a value, once for each. */
function digester<Value extends object>(describe: (value: Value) => unknown): (value: Value) => string {
  const known = new WeakMap<Value, string>();
  return (value) => {
    const digest = known.get(value) ?? hash('sha256', JSON.stringify(describe(value)));
    known.set(value, digest);
    return digest;
  };
}

/** All that the configuration says of its offers, so that a reload which changes one leaves its answers behind. */
const ofPool = digester(({ offers }: OfferPool) =>
  offers.map(({ id, candidate, target }) => {
    const { origin, basePath, query, headers } = target.provider;
    return [id, candidate, target.emulated, target.profile, origin, basePath, query, headers];
  }),
);
const ofPredicate = digester((predicate: Predicate) => predicate.map(({ encoding }) => encoding));
const ofPolicy = digester(({ encoding, predicate }: Policy) => [encoding, ofPredicate(predicate)]);

/** `bounds` are the predicates that keep offers from the call, so no answer comes from one that it may not use. */
export function cacheKey({ policy, pool }: CallSite, bounds: readonly Predicate[], asked: unknown): string {
  const digest = createHash('sha256').update(ofPolicy(policy) + ofPool(pool) + bounds.map(ofPredicate));
  for (const part of writeParts(asked)) digest.update(part);
  return digest.digest('base64url');
}
