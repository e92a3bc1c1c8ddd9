import { invalidRequest } from '../../../base/errors.ts';
import { refuseModelChoosers } from '../../chat/model-choosers.ts';
import { partsWithXRouter, takeOurMembers } from '../../client/our-members.ts';
import type { ClientChat, ClientProtocol } from '../../client/protocol.ts';
import { openAiError } from './error.ts';
import { OpenAiEncoder } from './stream.ts';

const reply: ClientChat['reply'] = ({ json, completion }, xRouter) =>
  partsWithXRouter(json, 'x_router' in completion, xRouter);

/** Chat Completions is the internal shape, so nothing is converted. */
export const openAiChat: ClientProtocol = {
  id: 'openai',
  error: openAiError,
  read({ body }) {
    const model = body.take('model', 'string')?.string() ?? '';
    const stream = body.take('stream', 'boolean')?.boolean();
    const messages = body.take('messages', 'array')?.items() ?? [];
    const stray = messages.findIndex((message) => message.type !== 'object');
    if (stray >= 0) throw invalidRequest(`messages/${stray}`, 'must be an object with a role');
    const { flowIr, flowInput, policyIr } = takeOurMembers(body);
    body.get('n', 'number');
    refuseModelChoosers(body.members);
    const withUsage = body.get('stream_options', 'object')?.get('include_usage')?.boolean() ?? false;
    return {
      input: { model, flowIr, flowInput, policyIr, request: { messages, params: body.members } },
      encoder: stream ? new OpenAiEncoder(withUsage) : undefined,
      reply,
    };
  },
};
