import { invalidRequest } from '../../errors.ts';
import { xRouter } from '../../gateway/x-router.ts';
import { write } from '../../json/write.ts';
import type { Endpoint, HttpCall } from '../endpoint.ts';
import { estimateTokens } from '../protocols/anthropic/count-tokens.ts';
import { anthropicMessages } from '../protocols/anthropic/index.ts';
import { chatEndpoint } from './chat.ts';

function countTokens(call: HttpCall): Buffer {
  call.job.client.protocol = 'anthropic';
  const { request } = anthropicMessages.read(call).input;
  if (request.messages.length === 0) throw invalidRequest('messages', 'must hold at least one message');
  return write({ input_tokens: estimateTokens(request), x_router: { ...xRouter(call.job), estimated: true } });
}

export const anthropicEndpoints: Endpoint[] = [
  chatEndpoint('/v1/messages', anthropicMessages),
  { method: 'POST', path: '/v1/messages/count_tokens', error: anthropicMessages.error, handle: countTokens },
];
