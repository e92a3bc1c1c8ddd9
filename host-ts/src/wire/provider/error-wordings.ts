/** Providers give these causes no status of their own, so only their codes and words tell them apart. */

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

export const OUT_OF_CREDIT = anyOf(
  /insufficient[_ ](quota|credits?|balance|funds)|billing_(error|hard_limit)/,
  /(out of|exhausted|used all available) (your )?credits?|credits? (are |is )?(exhausted|depleted)/,
  // Anthropic: no credit, a limit that the customer set, and the codes of its SDK for the limits of a tier or contract.
  /credit balance is too low|reached your specified (workspace )?API usage limits|spend_limit_reached/,
  /(reached|exceeded) (its|your) (monthly )?spending (cap|limit)/,
);

export const TOO_LONG = anyOf(
  /context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|request_too_large/,
  /input token count.{0,80}exceeds/, // Gemini
  /maximum (prompt|model) length/, // xAI, vLLM
  /reduce the length of the messages/, // Groq
  /exceeded model token limit/, // Moonshot
  /range of input length should be/, // Alibaba
  /maximum allowed input length/, // OpenRouter
);

export const FILTERED = /content[_ ](filter|policy|management)|moderation/i;

export const BAD_KEY = /API_KEY_INVALID|incorrect api key/i;

/** Groq's codes, and Bedrock's words for an id that it does not know or serves only through an inference profile. */
export const NO_SUCH_MODEL =
  /model_(decommissioned|not_found)|provided model identifier is invalid|on-demand throughput isn.t supported/i;

/** OpenAI's words for the ID of an upload that it does not have. */
export const NO_SUCH_FILE = /no such file object/i;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Google's `RetryInfo`, or a wait in words: "try again in 6m0.5s" (OpenAI, Groq), "retry after 26 seconds" (Azure). */
export function waitAskedIn(text: string): number | undefined {
  const [, duration] =
    /"retryDelay": ?"([\d.]+s)"/.exec(text) ??
    /(?:try again|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?(?:ms|[smh]))+)/i.exec(text) ??
    [];
  const parts = [...(duration ?? '').matchAll(/([\d.]+) ?(ms|[smh])/g)];
  const ms = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  return parts.length > 0 && Number.isFinite(ms) ? ms : undefined;
}
