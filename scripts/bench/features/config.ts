import { ROUTES } from '../workloads.ts';
import { FLOW_ROUTES } from './flows.ts';
import { PLUGIN_ROUTES } from './plugins.ts';
import { APIS } from './providers.ts';

const prices = { price_in: 0.1, price_out: 0.4 };
const capabilities = { supports_tools: true, supports_vision: true, supports_json_mode: true };

/** Its last rule reads every message, and no rule matches. */
const logic = {
  version: 2,
  operation: 'generate',
  routingMode: 'flow',
  flowNodes: [
    { id: 'limit', kind: 'deny', when: { type: 'fileSize', op: 'gt', value: 1, unit: 'MB' } },
    {
      id: 'pick',
      kind: 'conditional',
      branches: [
        { id: 'image', when: { type: 'format', format: 'image' }, nodeKey: 'gemini' },
        {
          id: 'refund',
          when: { type: 'messageContent', scope: 'any', op: 'contains', value: 'refund' },
          nodeKey: 'anthropic',
        },
      ],
    },
  ],
  defaultBranch: { nodeKey: 'small' },
};

/** A chat family named after each API, and whatever else the features call. */
export function everyFeature(mock: string) {
  const provider = (api: string) => ({ api, base_url: `${mock}/v1`, api_key_env: 'MOCK_KEY' });
  return {
    providers: {
      mock: provider('openai'),
      judge: provider('systemone'),
      ...Object.fromEntries(APIS.map((api) => [`${api}-api`, provider(api)])),
    },
    offers: [
      { provider: 'mock', family: 'small', ...prices, price_in: 0.01, capabilities },
      ...APIS.map((api) => ({ provider: `${api}-api`, family: api, ...prices, capabilities })),
      { provider: 'judge', family: 'judge', protocol: 'decisions', ...prices },
      { provider: 'mock', family: 'floats', protocol: 'embeddings', ...prices },
      { provider: 'mock', family: 'packed', protocol: 'embeddings', ...prices },
      { provider: 'gemini-api', family: 'gemini-floats', protocol: 'embeddings', ...prices },
    ],
    routes: { ...ROUTES, ...PLUGIN_ROUTES, ...FLOW_ROUTES, logic },
  };
}

/** Prices are scattered, and the last offer is the cheapest. */
export const manyOffers = (count: number) => ({
  offers: Array.from({ length: count }, (_, at) => ({
    provider: 'mock',
    family: `model-${at}`,
    price_in: at === count - 1 ? 0.01 : 1 + ((at * 7919) % 1009) / 100,
    price_out: 1 + (at % 13),
    capabilities,
  })),
});
