/** One gateway with a small heap and default limits, for a hostile tenant with two keys and its neighbour. */
import { join } from 'node:path';
import { packageFile } from '../../../host-ts/src/base/package-root.ts';
import { save, secretOf } from '../configuration.ts';
import { startReplica } from '../processes.ts';
import { policyOf, SCREENED, screening } from './documents.ts';
import { APIS, MANNERS } from './providers.ts';

export const HEAP_MB = 512;
const KEYS = ['hostile', 'accomplice', 'neighbour'];
const capabilities = { supports_json_mode: true, supports_tools: true, supports_vision: true };

export async function startGateway(folder: string, hostileUrl: string, neighbourUrl: string) {
  const names = [...APIS, ...MANNERS];
  const prices = { price_in: 1, price_out: 1 };
  save(folder, 'flowir.json', {
    providers: {
      judge: { api: 'systemone', base_url: `${hostileUrl}/openai` },
      mock: { api: 'openai', base_url: `${neighbourUrl}/mock` },
      ...Object.fromEntries(
        names.map((name) => [
          `${name}-mock`,
          { api: APIS.includes(name) ? name : 'openai', base_url: `${hostileUrl}/${name}` },
        ]),
      ),
    },
    offers: [
      ...names.map((name) => ({ provider: `${name}-mock`, family: name, capabilities, ...prices })),
      ...APIS.map((family) => ({
        provider: 'openai-mock',
        family,
        model: `e-${family}`,
        protocol: 'embeddings',
        ...prices,
      })),
      { provider: 'openai-mock', family: SCREENED, capabilities, ...prices },
      { provider: 'openai-mock', family: SCREENED, model: 'e-screened', protocol: 'embeddings', ...prices },
      { provider: 'judge', family: 'judge', protocol: 'decisions', ...prices },
      { provider: 'mock', family: 'small', price_in: 2, price_out: 2 },
    ],
    middlewares: [{ models: [SCREENED], pipeline: screening() }],
    // It ignores breakers, so that the providers that misbehave stay in use.
    profiles: { default: policyOf(['meets_req']) },
    keys: KEYS.map((key) => ({ key_env: key.toUpperCase() })),
  });
  const flags = [`--max-old-space-size=${HEAP_MB}`, '--import', packageFile('scripts', 'soak', 'hostile', 'probe.mjs')];
  const env = Object.fromEntries(KEYS.map((key) => [key.toUpperCase(), secretOf(key)]));
  const replica = await startReplica(join(folder, 'flowir.json'), flags, env);
  return { ...replica, peaks: () => replica.ask<{ stallMs: number; peakMb: number }>('peaks') };
}
