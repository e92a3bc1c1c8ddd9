import { profileOf } from '../../../wire/profiles/look-up.ts';
import type { Profile } from '../../../wire/profiles/profile.ts';
import type { OfferConfig } from '../schema.ts';
import { PRESETS } from './presets.ts';
import type { KnownProvider } from './providers.ts';

/** A provider that is only named "openai" may be any compatible server. */
function vendorName({ vendor, preset, provider }: KnownProvider): string | undefined {
  // It has rules, and no preset.
  if (provider.origin.endsWith('.cerebras.ai')) return 'cerebras';
  const name = [...PRESETS].find(([, each]) => each === (vendor ?? preset))?.[0];
  return vendor || name !== 'openai' ? name : undefined;
}

/** Bedrock's own profiles and deployments, and Vertex's tuned models. */
const OPAQUE_ID = /^arn:.*:(application-inference-profile|provisioned-model|custom-model-deployment)\/|^endpoints\//;

/** The name that says which model an offer serves. */
export function modelsName({ family, model = family, profile }: OfferConfig, known: KnownProvider): string {
  // The customer names an Azure deployment, so the family may say more.
  const isFamilyKnown = vendorName(known) === 'azure' && PRESETS.get('openai')?.makes?.test(family);
  return profile?.like ?? (isFamilyKnown || OPAQUE_ID.test(model) ? family : model);
}

/** Elsewhere a model that is only like another may well have other prices. */
export const pricedName = ({ family, model = family, profile }: OfferConfig, known: KnownProvider) =>
  (vendorName(known) === 'azure' && profile?.like) || model;

/** What we know of an offer's model, with what the offer says laid over it. */
export function offerProfile(entry: OfferConfig, known: KnownProvider, api: string): Profile {
  const { max_output_tokens } = entry;
  const { like: _, ...own } = entry.profile ?? {};
  const facts = profileOf({ api, vendor: vendorName(known), model: modelsName(entry, known) });
  const given = Object.entries({ max_output_tokens, ...own }).filter(([, fact]) => fact !== undefined);
  const merged = Object.entries({ ...facts, ...Object.fromEntries(given) });
  return Object.fromEntries(merged.filter(([, fact]) => fact !== null));
}
