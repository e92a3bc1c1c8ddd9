import type { Fault, Fields } from '../core/types.ts';
import { didYouMean, quote } from '../errors.ts';
import { toPointer } from '../json/error.ts';
import type { Protocol, Provider } from '../providers/types.ts';
import { Catalog } from '../router/catalog.ts';
import { flatPricing } from '../router/cost.ts';
import { OFFER_ID, type Offer } from '../router/offer.ts';
import { buildProvider, type Environment } from './providers.ts';
import { type Config, type OfferConfig, offer as offerSchema, type ProviderConfig, unknownKeyFault } from './schema.ts';

const OFFER_KEYS = Object.keys(offerSchema.shape);
const CANDIDATE_KEYS = ['provider_id', 'model_family', 'offer'];

/** Of a model that nobody described we assume everything, and let its provider refuse what it cannot do. */
export const ASSUMED_CAPABILITIES = {
  supports_tools: true,
  supports_vision: true,
  supports_json_mode: true,
  supports_seed: true,
};

interface KnownProvider {
  provider: Provider;
  config: ProviderConfig;
}

export function buildCatalog(config: Config, env: Environment, faults: Fault[]): Catalog {
  const providers = new Map<string, KnownProvider>();
  for (const [name, entry] of Object.entries(config.providers)) {
    providers.set(name, { provider: buildProvider(name, entry, env, faults), config: entry });
  }
  for (const name of Object.keys(config.fields)) {
    if (!OFFER_KEYS.includes(name) && !CANDIDATE_KEYS.includes(name)) continue;
    faults.push({ path: toPointer(['fields', name]), message: `offers already have a member named ${quote(name)}` });
  }

  const offers = config.offers.flatMap((entry, index) => {
    const path = `/offers/${index}`;
    const known = providers.get(entry.provider);
    faults.push(...fieldFaults(entry, index, config.fields));
    if (!known) {
      const message = `no provider is named ${quote(entry.provider)}${didYouMean(entry.provider, [...providers.keys()])}`;
      faults.push({ path: `${path}/provider`, message });
    } else if (!serves(known.provider, entry.emulated ? 'chat' : entry.protocol)) {
      faults.push({
        path: `${path}/protocol`,
        message: `a provider with api "${known.config.api}" does not serve "${entry.protocol}"`,
      });
    }
    if (entry.decisions && entry.protocol !== 'chat')
      faults.push({ path: `${path}/decisions`, message: 'only a chat offer can also serve decisions' });
    if (entry.emulated && entry.protocol !== 'decisions')
      faults.push({
        path: `${path}/emulated`,
        message: 'needs "protocol: decisions"; a chat offer takes "decisions: true"',
      });
    const entries: OfferConfig[] = entry.decisions
      ? [entry, { ...entry, protocol: 'decisions', emulated: true }]
      : [entry];
    return known ? entries.map((each) => buildOffer(each, known)) : [];
  });

  const open = [...providers.values()].filter((known) => known.config.any_model);
  return new Catalog(offers, (protocol, family, name) => {
    const able = open.filter(({ provider }) => serves(provider, protocol) && (name ?? provider.name) === provider.name);
    // A bare name goes to no provider on a guess.
    if (able.length > 1) return [];
    return able.map((known) =>
      buildOffer({ provider: known.provider.name, family, protocol, capabilities: ASSUMED_CAPABILITIES }, known),
    );
  });
}

const serves = ({ adapter }: Provider, protocol: Protocol) => protocol in adapter;

function fieldFaults(entry: OfferConfig, index: number, fields: Fields): Fault[] {
  return Object.entries(entry).flatMap(([key, value]) => {
    if (OFFER_KEYS.includes(key)) return [];
    if (!Object.hasOwn(fields, key))
      return [unknownKeyFault(['offers', index], key, [...OFFER_KEYS, ...Object.keys(fields)])];
    const type = typeof fields[key]?.default;
    return typeof value === type ? [] : [{ path: toPointer(['offers', index, key]), message: `expected ${type}` }];
  });
}

function buildOffer(entry: OfferConfig, { provider, config }: KnownProvider): Offer {
  const { family, model = family, protocol, tier = config.tier, peer_id, emulated } = entry;
  const id = `${emulated ? 'emulated' : protocol}:${provider.name}/${model}`;
  return {
    id,
    protocol,
    target: { provider, model, emulated, maxTokensParam: entry.max_tokens_param ?? config.max_tokens_param },
    pricing: flatPricing({
      input: entry.price_in,
      output: entry.price_out ?? (protocol === 'embeddings' ? 0 : undefined),
      cacheRead: entry.price_cache_read,
      cacheWrite: entry.price_cache_write,
      cacheWrite1h: entry.price_cache_write_1h,
    }),
    candidate: { ...entry, provider_id: provider.name, model_family: family, tier, offer: { peer_id }, [OFFER_ID]: id },
  };
}
