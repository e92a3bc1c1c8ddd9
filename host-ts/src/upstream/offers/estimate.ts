/** What an attempt is taken to cost while, or because, its real cost is unknown. */

import type { Json } from '../../base/json/json.ts';
import { sizeOf } from '../../base/json/json.ts';
import { Overtaken } from '../../base/time/standby.ts';
import type { Usage } from '../../wire/chat/usage.ts';
import type { Attempt } from '../calls/attempt.ts';
import type { AttemptRecord } from '../router/call-trace.ts';
import type { Offer } from './offer.ts';

/** USD for a million tokens, where an offer has no price. */
const DEFAULT_PRICES = { input: 15, output: 75 };
const DEFAULT_OUTPUT_TOKENS = 16_384;
const DEFAULT_CONTEXT_TOKENS = 1_000_000;
const MAX_CHOICES = 128;
export const BYTES_PER_TOKEN = 4;
/** How fast a model is taken to write while it shows nothing, as when it thinks. */
const UNSEEN_TOKENS_PER_SECOND = 60;
/** The failures after which the provider may have gone on working. */
const CUT_SHORT = new Set(['cancelled', 'timeout', 'flow_deadline']);

export interface Tokens {
  input: number;
  output: number;
}

const atLeastOne = (value: unknown) => (typeof value === 'number' && value >= 1 ? value : undefined);

/** The request's token limit, or 0. */
export function askedOutput(params: ReadonlyMap<string, Json>): number {
  const given = (name: string) => atLeastOne(params.get(name)?.number()) ?? 0;
  return Math.max(given('max_completion_tokens'), given('max_tokens'));
}

const choicesOf = (params: ReadonlyMap<string, Json>) =>
  Math.min(atLeastOne(params.get('n')?.number()) ?? 1, MAX_CHOICES);

/** No text has more tokens than bytes. */
export function mostTokens(offer: Offer, contentBytes: number, params: ReadonlyMap<string, Json>): Tokens {
  const bytes = contentBytes + sizeOf(params.values());
  if (offer.callKind === 'embeddings') return { input: bytes, output: 0 };
  const context = atLeastOne(offer.candidate.capabilities?.context) ?? DEFAULT_CONTEXT_TOKENS;
  const each = Math.min(askedOutput(params) || (offer.target.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS), context);
  return { input: Math.min(bytes, context), output: each * choicesOf(params) };
}

/** Spelt out, since a spread that adds members is slow and each call under a budget comes here. */
function plainUsage({ input, output }: Tokens, written = 0): Usage & Tokens {
  return { input, output, cacheRead: 0, cacheWrite: written, cacheWrite1h: written, reasoning: 0 };
}

/** At the offer's prices, or at the default ones where it has none. */
function priced({ pricing, candidate }: Offer, usage: Usage & Tokens): number {
  const price = (own: unknown, otherwise: number) => (typeof own === 'number' ? own : otherwise);
  const at = (input: number, output: number) => (usage.input * input + usage.output * output) / 1e6;
  const isDearer = usage.specialRates || usage.surcharged;
  const plain =
    pricing(isDearer ? { ...usage, specialRates: false, surcharged: false } : usage) ??
    at(price(candidate.price_in, DEFAULT_PRICES.input), price(candidate.price_out, DEFAULT_PRICES.output));
  return isDearer ? Math.max(plain, at(DEFAULT_PRICES.input, DEFAULT_PRICES.output)) : plain;
}

export function upperCost(offer: Offer, tokens: Tokens): number {
  // Writing the whole prompt to a cache may cost more than sending it.
  const written = plainUsage(tokens, tokens.input);
  return Math.max(priced(offer, plainUsage(tokens)), offer.pricing(written) ?? 0);
}

/** The cost if it is known; otherwise the most that it can be. */
export function chargeOf({ offer, cost, usage, estimate = 0 }: AttemptRecord, most: Tokens): number {
  if (cost !== null) return cost;
  return Math.max(
    estimate,
    upperCost(offer, { input: usage?.input ?? most.input, output: usage?.output ?? most.output }),
  );
}

/**
 * For an attempt whose cost is unknown: the counts that its provider gave, and a fair guess at the others. One that hung is
 * taken to have written nothing.
 */
export function likelyCost(
  { offer, failure, latencyMs }: AttemptRecord,
  { usage, runningUsage, outputBytes, startedAt, committedAt }: Attempt,
  call: { contentBytes: number; inputTokens(): number },
  params: ReadonlyMap<string, Json>,
  timedOutInSilence: boolean,
): number {
  const reported = usage ?? runningUsage;
  const hasHung = failure instanceof Overtaken || timedOutInSilence;
  const isOutage = failure !== undefined && outputBytes === 0 && (hasHung || !CUT_SHORT.has(failure.code));
  // It failed with nothing to show, which is an error status by other means.
  if (isOutage && !reported && !hasHung) return 0;

  const most = mostTokens(offer, call.contentBytes, params);
  const within = (ms: number) => (isOutage ? 0 : (choicesOf(params) * UNSEEN_TOKENS_PER_SECOND * ms) / 1000);
  const received = outputBytes / BYTES_PER_TOKEN;
  const written = Math.max(received + within((committedAt ?? startedAt) - startedAt), within(latencyMs));
  // Without a limit of its own, an answer may be longer than a hold allows for.
  const limit = askedOutput(params) > 0 || most.output === 0 ? most.output : Math.max(most.output, received);
  return priced(offer, {
    ...(reported ?? plainUsage({ input: 0, output: 0 })),
    // Some servers report 0 until the end.
    input: reported?.input || Math.min(call.inputTokens(), most.input),
    output: usage?.output ?? Math.max(runningUsage?.output ?? 0, Math.ceil(Math.min(written, limit))),
  });
}
