import type { Fault } from '../core/types.ts';
import { toPointer } from '../json/error.ts';
import { ADAPTERS } from '../providers/adapters.ts';
import type { Provider } from '../providers/types.ts';
import type { ProviderConfig } from './schema.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Short words in capitals. A key in capitals and digits has longer runs, or mixes the two. */
const PLAINLY_A_NAME = /^_?[A-Z]{1,15}\d{0,2}(_[A-Z]{0,15}\d{0,2})*$/;

/** A secret from the environment. No fault repeats it, nor a variable name that may be a key pasted by mistake. */
export function readSecret(variable: string, env: Environment, path: string, faults: Fault[]): string | undefined {
  const secret = Object.hasOwn(env, variable) ? env[variable]?.trim() : undefined;
  if (secret && /^[\x21-\x7e]+$/.test(secret)) return secret;
  const message =
    !PLAINLY_A_NAME.test(variable) && !secret
      ? 'must be the name of an environment variable that is set, not the key itself'
      : `the environment variable ${variable} ${secret ? 'holds a space or a character that no key has' : 'is not set'}`;
  faults.push({ path, message });
  return undefined;
}

export function buildProvider(name: string, config: ProviderConfig, env: Environment, faults: Fault[]): Provider {
  const path = toPointer(['providers', name]);
  const adapter = ADAPTERS[config.api];
  const url = new URL(config.base_url);
  if (!/^[^/:]+$/.test(name))
    faults.push({ path, message: 'the name of a provider cannot be empty or hold "/" or ":"' });
  if (url.username || url.password) {
    faults.push({ path: `${path}/base_url`, message: 'cannot hold credentials; use api_key_env or headers' });
  }
  const key = config.api_key_env && readSecret(config.api_key_env, env, `${path}/api_key_env`, faults);
  const extraHeaders = Object.entries(config.headers ?? {}).map(([header, value]) => [header.toLowerCase(), value]);
  return {
    name,
    adapter,
    origin: url.origin,
    basePath: url.pathname.replace(/\/+$/, ''),
    query: url.search,
    key,
    headers: {
      'content-type': 'application/json',
      ...(key && adapter.credentials(key)),
      ...Object.fromEntries(extraHeaders),
    },
    timeoutMs: config.timeout_ms,
    firstTokenTimeoutMs: config.first_token_timeout_ms,
    idleTimeoutMs: config.idle_timeout_ms,
    replay: config.replay,
  };
}
