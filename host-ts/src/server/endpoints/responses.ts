import type { Endpoint } from '../endpoint.ts';
import { openAiResponses } from '../protocols/responses/index.ts';
import { chatEndpoint } from './chat.ts';

export const responsesEndpoints: Endpoint[] = [chatEndpoint('/v1/responses', openAiResponses)];
