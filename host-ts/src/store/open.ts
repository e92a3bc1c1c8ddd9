import { resolve } from 'node:path';
import type { Environment } from '../config/providers.ts';
import type { Config } from '../config/schema.ts';
import { SourceError } from '../config/source-error.ts';
import type { Runtime } from '../gateway/gateway.ts';
import { openEmbeddedStore } from './embedded.ts';
import { LocalStore } from './local.ts';
import { type Address, parseAddress } from './redis-address.ts';
import type { Store } from './types.ts';

const DEFAULT_FOLDER = '.flowir';
/** A mistyped URL must not become a folder, with a password in its name and limits that no replica shares. */
const MEANT_AS_URL = /:\/\/|^(redis|valkey)s?:/i;

export interface StoreContext extends Pick<Runtime, 'clock' | 'wallClock' | 'emit'> {
  env: Environment;
  /** Where the configuration file is, if there is one. */
  directory: string | undefined;
}

export async function openStore(config: Config, context: StoreContext): Promise<Store> {
  const { directory = '.', env } = context;
  const address = addressOf(config, env);
  if (address) {
    const { openRedisStore } = await import('./redis.ts');
    return openRedisStore(address, { ...context, folder: resolve(directory, DEFAULT_FOLDER) });
  }
  // Only keys have spend, and without a file there is nothing for the default folder to lie beside.
  const needsNoFolder = config.keys.length === 0 || context.directory === undefined;
  if (needsNoFolder && config.store === undefined) return new LocalStore(context);
  return openEmbeddedStore(resolve(directory, config.store ?? DEFAULT_FOLDER), context);
}

function addressOf({ store, store_env: variable }: Config, env: Environment): Address | undefined {
  if (variable === undefined) return store && MEANT_AS_URL.test(store) ? parseAddress(store, 'store') : undefined;
  if (store !== undefined) throw new SourceError(['store_env: give either "store" or "store_env", not both']);
  if (!/^\w+$/.test(variable)) throw new SourceError(['store_env: must be the name of a variable, not its value']);
  const url = env[variable]?.trim();
  if (!url) throw new SourceError([`store_env: the variable ${variable} is not set`]);
  return parseAddress(url, `store_env: ${variable}`);
}
