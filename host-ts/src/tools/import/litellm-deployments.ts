import { PRESETS } from '../../app/config/offers/presets.ts';
import type { ConfigInput } from '../../app/config/schema.ts';
import { JSON_NUMBER } from '../../base/json/json.ts';
import { GENERATION_PARAMETERS } from '../../ir/policy/settable-parameters.ts';
import { effortOfBudget } from '../../wire/chat/effort.ts';
import type { Holder, Providers } from './litellm-providers.ts';
import type { Section } from './section.ts';

export type OfferEntry = NonNullable<ConfigInput['offers']>[number];

/** One entry of `model_list`. */
export interface Deployment {
  offer: OfferEntry;
  /** The lowest is tried first. */
  order: number;
  /** What it adds to requests that do not say. */
  defaults: Record<string, unknown>;
  params: Section;
}

export interface Surroundings {
  providers: Providers;
  credentials: ReadonlyMap<string | undefined, Section>;
  /** The router's, for deployments without their own. */
  timeoutSeconds: number | undefined;
}

const OTHER_MODES = /^(dall-e|gpt-image|whisper|tts-|sora|imagen|rerank)|-(tts|transcribe|realtime|moderation)\b/;
const PRICES = {
  price_in: 'input_cost_per_token',
  price_out: 'output_cost_per_token',
  price_cache_read: 'cache_read_input_token_cost',
  price_cache_write: 'cache_creation_input_token_cost',
};

const milliseconds = (seconds: number | undefined) => (seconds ? seconds * 1000 : undefined);

/** `azure/gpt-4o` as its two parts. A bare name belongs to its maker. */
function split(written: string, params: Section): [prefix: string | undefined, model: string] {
  const given = params.text('custom_llm_provider');
  if (given && !written.startsWith(`${given}/`)) return [given, written];
  const [, prefix, model = written] = /^([\w-]+)\/(?:responses\/|converse\/|invoke\/)?(.+)$/.exec(written) ?? [];
  const maker = [...PRESETS].find(([, { makes }]) => makes?.test(written))?.[0];
  // LiteLLM takes a bare Gemini to be Vertex's.
  return [prefix ?? (maker === 'gemini' ? 'vertex_ai' : maker), model];
}

/** Undefined for a wildcard, which needs no offer, and for what cannot be carried. */
export function readDeployment(
  entry: Section,
  { providers, credentials, timeoutSeconds }: Surroundings,
): Deployment | undefined {
  const [params, info] = [entry.section('litellm_params'), entry.section('model_info')];
  const [family, written] = [entry.text('model_name'), params.text('model')];
  const leaveOut = (why: string) => {
    for (const section of [entry, params, info]) section.skip();
    return entry.leaveOut(undefined, why);
  };
  if (!family || !written) return leaveOut('it needs a model_name, and a model in litellm_params');
  const [prefix, model] = split(written, params);
  const mode = info.text('mode') ?? (OTHER_MODES.test(model) ? 'other' : /embed/i.test(model) ? 'embedding' : 'chat');
  if (!['chat', 'responses', 'embedding'].includes(mode)) return leaveOut('flowir serves only chat and embeddings');
  const isWildcard = family.includes('*');
  if (isWildcard && (model !== '*' || !prefix || ![`${prefix}/*`, '*'].includes(family)))
    return leaveOut('only a wildcard for all the models of one provider can be carried');

  const credentialName = params.text('litellm_credential_name');
  const credential = credentials.get(credentialName);
  if (credentialName && !credential) return leaveOut('its credential is not in credential_list');
  const at: Holder = (key) => (credential?.keys.includes(key) && !params.keys.includes(key) ? credential : params);
  const settings = prefix && providers.read(prefix, at);
  if (!settings)
    return leaveOut(
      'flowir has no preset for its provider; if that speaks Chat Completions, write openai/MODEL with an api_base',
    );
  const provider = providers.nameOf(prefix, {
    ...settings,
    any_model: isWildcard || undefined,
    timeout_ms: milliseconds(params.number('timeout') ?? timeoutSeconds),
    first_token_timeout_ms: milliseconds(params.number('stream_timeout')),
  });
  info.raw('id');
  if (isWildcard) return undefined;

  const number = (key: string) =>
    [params, entry, info].map((section) => section.number(key)).find((value) => value !== undefined);
  const limit = (key: string) => Math.floor(number(key) ?? 0) || undefined;
  const perMillion = (usd: number | undefined) => usd && Number((usd * 1e6).toPrecision(12));
  const isChat = mode !== 'embedding';
  const like = info.text('base_model')?.split('/').at(-1);
  // LiteLLM sends a model whatever it is asked for.
  const assumed = isChat && !settings.preset ? true : undefined;
  const capabilities = {
    context: limit('max_input_tokens'),
    supports_tools: info.flag('supports_function_calling'),
    supports_vision: info.flag('supports_vision') ?? assumed,
    supports_json_mode: assumed,
  };
  const offer: OfferEntry = {
    provider,
    family,
    model: model === family ? undefined : model,
    protocol: isChat ? undefined : 'embeddings',
    weight: number('weight'),
    rpm: limit('rpm'),
    tpm: limit('tpm'),
    max_concurrent: limit('max_parallel_requests'),
    ...Object.fromEntries(Object.entries(PRICES).map(([ours, theirs]) => [ours, perMillion(number(theirs))])),
    max_output_tokens: limit('max_output_tokens'),
    profile: like ? { like } : undefined,
    capabilities: Object.values(capabilities).some((value) => value !== undefined)
      ? (capabilities as never)
      : undefined,
  };
  if (like && settings.preset !== 'azure' && offer.price_in === undefined)
    info.ask('base_model', 'give this offer price_in and price_out, unless its own name has listed prices');
  return { offer, order: number('order') ?? Infinity, defaults: isChat ? defaultsOf(params) : {}, params };
}

/** A number may be in quotes or in a variable, and providers take only a number. */
function defaultsOf(params: Section): Record<string, unknown> {
  const read = (key: string) => {
    const given = params.raw(key);
    if (key === 'stop' || typeof given !== 'string') return given;
    const text = params.text(key);
    return text && JSON_NUMBER.test(text) ? Number(text) : text;
  };
  const given = params.keys.filter((key) => GENERATION_PARAMETERS.includes(key)).map((key) => [key, read(key)]);
  return { ...thinkingOf(params), ...Object.fromEntries(given) };
}

/** A route can set an effort, which every format takes, but not Claude's own `thinking`. */
function thinkingOf(params: Section): { reasoning_effort: string } | undefined {
  if (!params.keys.includes('thinking')) return undefined;
  const thinking = params.section('thinking');
  const [type, budget] = [thinking.text('type'), thinking.number('budget_tokens')];
  const effort = type === 'disabled' ? 'none' : effortOfBudget('claude', budget);
  if (params.keys.includes('reasoning_effort'))
    return params.leaveOut('thinking', 'reasoning_effort stands in its place');
  if (!effort) return params.leaveOut('thinking', 'give a reasoning_effort in its place');
  if (effort !== 'none') params.ask('thinking', `check that the effort "${effort}" may stand for this budget`);
  return { reasoning_effort: effort };
}
