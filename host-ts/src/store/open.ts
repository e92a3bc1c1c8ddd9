import type { Environment } from '../config/providers.ts';
import type { Config } from '../config/schema.ts';
import type { Runtime } from '../gateway/gateway.ts';
import type { Store } from './types.ts';

export interface StoreContext extends Pick<Runtime, 'clock' | 'wallClock' | 'emit'> {
  env: Environment;
  /** Where the configuration file is, if there is one. */
  directory: string | undefined;
}

export async function openStore(_config: Config, _context: StoreContext): Promise<Store | undefined> {
  return undefined;
}
