import { write } from '../../json/write.ts';
import { spendEndpoint } from '../../limits/spend-endpoint.ts';
import type { Endpoint } from '../endpoint.ts';
import { openAiChat } from '../protocols/openai/chat.ts';
import { anthropicEndpoints } from './anthropic.ts';
import { authoringEndpoints } from './authoring.ts';
import { chatEndpoint } from './chat.ts';
import { compactEndpoints } from './compact.ts';
import { decisionEndpoints } from './decisions.ts';
import { embeddingEndpoints } from './embeddings.ts';
import { geminiEndpoints } from './gemini.ts';
import { inspectEndpoints } from './inspect.ts';
import { modelEndpoints } from './models.ts';
import { responsesEndpoints } from './responses.ts';

export const ENDPOINTS: readonly Endpoint[] = [
  chatEndpoint('/v1/chat/completions', openAiChat),
  ...anthropicEndpoints,
  ...geminiEndpoints,
  ...responsesEndpoints,
  ...decisionEndpoints,
  ...embeddingEndpoints,
  ...compactEndpoints,
  ...modelEndpoints,
  ...inspectEndpoints,
  ...authoringEndpoints,
  spendEndpoint,
  { method: 'GET', path: '/healthz', open: true, handle: () => write({ status: 'ok' }) },
];
