import type { Environment } from '../../../base/environment.ts';
import type { Fault } from '../../../base/errors.ts';
import { didYouMean, quote } from '../../../base/errors.ts';
import { toPointer } from '../../../base/json/error.ts';
import { unknownKeyFault } from '../../../base/source/section.ts';
import type { Fields } from '../../../ir/plan.ts';
import { keyId } from '../../../upstream/health/keys.ts';
import { Catalog, type UnlistedModels } from '../../../upstream/offers/catalog.ts';
import { OFFER_ID, OFFER_KEYS, type Offer } from '../../../upstream/offers/offer.ts';
import type { CallKind, Provider } from '../../../wire/adapter.ts';
import { type Config, type OfferConfig, offer as offerSchema } from '../schema.ts';
import { vertexMarkup } from './clouds.ts';
import { defaultOffers } from './default-offers.ts';
import { type KeyedProvider, resolveWithKeys } from './key-lists.ts';
import { modelsName, offerProfile, pricedName } from './offer-profile.ts';
import { loadPriceList, type PriceList, priceOffer } from './price-list.ts';
import { canServe, emulates, homesOf, isWholeName, servedName } from './providers-of-model.ts';
import { secondFormat } from './second-format.ts';

const OFFER_MEMBERS = Object.keys(offerSchema.shape);
const CANDIDATE_KEYS = ['provider_id', 'model_family', 'offer'];

/** Of a model that nobody described we assume everything, and let its provider refuse what it cannot do. */
export const ASSUMED_CAPABILITIES = {
  supports_tools: true,
  supports_vision: true,
  supports_json_mode: true,
  supports_seed: true,
};

export async function buildCatalog(config: Config, env: Environment, faults: Fault[]): Promise<Catalog> {
  const withOffers = new Set(config.offers.map(({ provider }) => provider));
  const providers = new Map<string, KeyedProvider>();
  for (const [name, entry] of Object.entries(config.providers)) {
    const known = resolveWithKeys(name, entry, withOffers.has(name), env, faults);
    if (known) providers.set(name, known);
  }
  const all = [...providers.values()];
  await Promise.all(all.map(({ provider }) => provider.adapter.load?.()));
  const priceList: PriceList = all.some(({ vendor }) => vendor) ? await loadPriceList() : () => undefined;
  for (const name of Object.keys(config.fields)) {
    if (!OFFER_MEMBERS.includes(name) && !CANDIDATE_KEYS.includes(name)) continue;
    faults.push({ path: toPointer(['fields', name]), message: `offers already have a member named ${quote(name)}` });
  }

  const defaults = await defaultOffers(config, all, priceList, faults);
  const offers = [...config.offers, ...defaults].flatMap((entry, index) => {
    const path = `/offers/${index}`;
    const known = providers.get(entry.provider);
    faults.push(...fieldFaults(entry, index, config.fields));
    if (!Object.hasOwn(config.providers, entry.provider)) {
      const message = `no provider is named ${quote(entry.provider)}${didYouMean(entry.provider, [...providers.keys()])}`;
      faults.push({ path: `${path}/provider`, message });
    } else if (known && !serves(known.provider, entry.emulated ? 'chat' : entry.protocol)) {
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
    return known ? entries.map((each) => buildOffer(each, known, priceList, index >= config.offers.length)) : [];
  });

  const open = all.filter((known) => known.config.any_model ?? known.bare);
  const makeUnlisted: UnlistedModels['make'] = (protocol, family, name) => {
    const able = all.filter((known) => canServe(known, protocol));
    const homes = name ? able.filter(({ provider }) => provider.name === name) : homesOf(family, able, priceList);
    return homes
      .filter((known) => open.includes(known))
      .map((known) => {
        const emulated = protocol === 'decisions' && emulates(known, family, priceList);
        const entry = { provider: known.provider.name, family, model: servedName(known, family), protocol, emulated };
        return buildOffer(entry, known, priceList, true);
      });
  };
  return new Catalog(offers, {
    make: makeUnlisted,
    isWholeName: (name) => isWholeName(name, open, priceList),
    served: open.flatMap(({ served }) => served ?? []),
  });
}

const serves = ({ adapter }: Provider, protocol: CallKind) => protocol in adapter;

function fieldFaults(entry: OfferConfig, index: number, fields: Fields): Fault[] {
  return Object.entries(entry).flatMap(([key, value]) => {
    if (OFFER_MEMBERS.includes(key)) return [];
    if (!Object.hasOwn(fields, key))
      return [unknownKeyFault(['offers', index], key, [...OFFER_MEMBERS, ...Object.keys(fields)])];
    const type = typeof fields[key]?.default;
    return typeof value === type ? [] : [{ path: toPointer(['offers', index, key]), message: `expected ${type}` }];
  });
}

function buildOffer(entry: OfferConfig, known: KeyedProvider, priceList: PriceList, undescribed: boolean): Offer {
  const { config, preset, vendor } = known;
  const { family, model = family, protocol, tier = config.tier, peer_id, emulated } = entry;
  const { weight, rpm, tpm, max_concurrent: maxConcurrent } = entry;
  const forModel = (each: Provider) => each.adapter.forModel?.(each, model, modelsName(entry, known)) ?? each;
  const provider = forModel(known.provider);
  const id = `${emulated ? 'emulated' : protocol}:${provider.name}/${model}`;
  const listId = protocol === 'decisions' && !emulated ? vendor?.prices?.decisionsId : vendor?.prices?.id;
  const listed = listId ? priceList(listId, pricedName(entry, known)) : undefined;
  const own = {
    input: entry.price_in,
    output: entry.price_out ?? (protocol === 'embeddings' ? 0 : undefined),
    cacheRead: entry.price_cache_read,
    cacheWrite: entry.price_cache_write,
    cacheWrite1h: entry.price_cache_write_1h,
  };
  const { prices, pricing } = priceOffer(own, listed?.prices, vertexMarkup(provider.basePath, model));
  const capabilities = {
    supports_tools: true,
    ...((undescribed || preset || vendor) && ASSUMED_CAPABILITIES),
    ...(listed?.context_window && { context: listed.context_window }),
    ...entry.capabilities,
  };
  const maxTokensParam = entry.max_tokens_param ?? config.max_tokens_param;
  return {
    id,
    callKind: protocol,
    target: {
      provider,
      model,
      emulated,
      maxTokensParam,
      maxOutputTokens: entry.max_output_tokens,
      profile: offerProfile(entry, known, provider.adapter.api),
      adapterFor: secondFormat(known, entry),
    },
    pricing,
    weight,
    limits: (rpm ?? tpm ?? maxConcurrent) ? { id: `${provider.name}/${model}`, rpm, tpm, maxConcurrent } : undefined,
    candidate: {
      ...entry,
      price_in: prices.input,
      price_out: prices.output,
      capabilities,
      provider_id: provider.name,
      model_family: family,
      tier,
      offer: { peer_id },
      [OFFER_ID]: id,
      [OFFER_KEYS]: known.keys?.map((key) => ({ ...key, provider: forModel(key.provider), id: keyId(id, key.name) })),
    },
  };
}
