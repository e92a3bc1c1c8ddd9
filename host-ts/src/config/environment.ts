import { ASSUMED_CAPABILITIES } from './offers.ts';
import type { Environment } from './providers.ts';
import type { ConfigInput } from './schema.ts';

/** The configuration that the usual variables stand for, or undefined when none is set. */
export function configOfEnvironment(env: Environment): ConfigInput | undefined {
  const providers: NonNullable<ConfigInput['providers']> = {};
  const offers: NonNullable<ConfigInput['offers']> = [];
  const add = (provider: string, base_url: string, variable: string, model: string) => {
    providers[provider] = {
      api: 'openai',
      base_url,
      api_key_env: env[variable] ? variable : undefined,
      any_model: true,
    };
    offers.push({ provider, family: env.FLOWIR_MODEL || model, capabilities: ASSUMED_CAPABILITIES });
  };
  if (env.OPENAI_API_KEY || env.OPENAI_BASE_URL) {
    add('openai', env.OPENAI_BASE_URL || 'https://api.openai.com/v1', 'OPENAI_API_KEY', 'gpt-4o-mini');
  }
  if (env.OPENROUTER_API_KEY)
    add('openrouter', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY', 'openai/gpt-4o-mini');
  return offers.length > 0 ? { providers, offers } : undefined;
}
