/** Embeddings for any client protocol. Vectors of two families cannot be compared, so a request stays within one. */

import { invalidRequest, quote } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { asLines, toJson } from '../../base/json/write.ts';
import type { CallSite } from '../../upstream/calls/interceptor.ts';
import { type Offer, OfferPool } from '../../upstream/offers/offer.ts';
import type { EmbeddingRequest } from '../../wire/adapter.ts';
import type { Destination } from '../../wire/client/chat-input.ts';
import type { Embeddings } from '../../wire/provider/embedding-vectors.ts';
import type { Job } from '../job.ts';
import { chooseOffers } from '../model-names.ts';
import type { Guarding } from './guards.ts';
import { passGuards } from './guards.ts';
import type { Using } from './serving.ts';

const FIXED_SEED = 1;
const MAX_FAMILIES_IN_MESSAGE = 10;

export interface EmbeddingInput extends Destination {
  request: EmbeddingRequest;
}

const familyOf = (offer: Offer) => offer.candidate.model_family;

/** One message, so that a guard that reads only the last one sees every text. */
function asMessages(input: Json): Json[] | undefined {
  const texts = input.type === 'array' ? input.items() : [input];
  return texts.every(({ type }) => type === 'string') ? [toJson({ role: 'user', content: asLines(texts) })] : undefined;
}

export async function embed(gateway: Guarding & Using<'calls'>, input: EmbeddingInput, job: Job): Promise<Embeddings> {
  const { policyIr, request: sent } = input;
  job.client.operation = 'embeddings';
  const messages = () => asMessages(sent.input);
  const { model, params } = await passGuards(
    gateway,
    { callKind: 'embeddings', model: input.model, params: sent.params, messages },
    job,
  );
  const request = { ...sent, params };
  const { settings } = gateway;
  return gateway.calls.once('embeddings', { model, policyIr }, job, undefined, (calls, chosen) => {
    // Unlike in chat, a model's name binds under a caller's policy too.
    const site = policyIr ? { ...chosen, pool: chooseOffers(settings, 'embeddings', model).pool } : chosen;
    if (new Set(site.pool.offers.map(familyOf)).size <= 1) return calls.embed(site, request);

    // The family is chosen as if every offer were healthy, and with one seed, so it is the same each time.
    const router = gateway.calls.healthyRouter();
    const scope = gateway.calls.scopeOf(job, FIXED_SEED);
    const { ordered, rejected } = router.rank({ ...site, requirements: {} }, scope);
    const [best] = ordered;
    // With nothing ranked this calls nobody, and fails with the reason for each offer.
    if (!best) return gateway.calls.of(job, FIXED_SEED, router).embed(site, request);
    if (model === '' && !policyIr) refuseGuess(site, new Set(rejected.map(({ index }) => index)));
    const { offers } = site.pool;
    const family = familyOf(offers[best.index] as Offer);
    return calls.embed({ ...site, pool: new OfferPool(offers.filter((offer) => familyOf(offer) === family)) }, request);
  });
}

/** Were the default profile to choose, a new offer or price would change the vectors of a caller who chose nothing. */
function refuseGuess({ pool }: CallSite, rejected: ReadonlySet<number>): void {
  const families = [...new Set(pool.offers.filter((_, index) => !rejected.has(index)).map(familyOf))];
  if (families.length <= 1) return;
  const names = families.slice(0, MAX_FAMILIES_IN_MESSAGE).map(quote).join(', ');
  throw invalidRequest('model', `is required, since the vectors of these families cannot be compared: ${names}`);
}
