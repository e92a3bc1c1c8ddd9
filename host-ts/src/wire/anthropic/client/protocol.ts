import { refuseModelChoosers } from '../../chat/model-choosers.ts';
import { takeOurMembers } from '../../client/our-members.ts';
import type { ClientProtocol } from '../../client/protocol.ts';
import type { AnthropicRequest } from '../provider/native.ts';
import { idsUnusedIn } from './call-ids.ts';
import { Conversation } from './conversation.ts';
import { anthropicError } from './error.ts';
import { Parameters } from './parameters.ts';
import { writeReply } from './reply.ts';
import { AnthropicEncoder } from './stream.ts';

const FORWARDED_HEADERS = ['anthropic-version', 'anthropic-beta'];

export const anthropicMessages: ClientProtocol = {
  id: 'anthropic',
  error: anthropicError,
  read({ body, headers }) {
    const model = body.take('model', 'string')?.string() ?? '';
    const stream = body.take('stream', 'boolean')?.boolean();
    const ours = takeOurMembers(body);
    refuseModelChoosers(new Map([...body.members].filter(([name]) => name !== 'messages')));

    const conversation = new Conversation(body);
    const { params, losses, thinks, showsThinking } = new Parameters(body);
    if (conversation.effort) params.set('reasoning_effort', conversation.effort);
    const converted = { messages: conversation.messages, params };
    const native: AnthropicRequest = {
      api: 'anthropic',
      members: body.members,
      headers: Object.fromEntries(
        FORWARDED_HEADERS.flatMap((name) => (headers[name] ? [[name, `${headers[name]}`]] : [])),
      ),
      converted,
      losses,
      leftOut: conversation.leftOut,
      thinks,
      hasForeignTurns: conversation.hasForeignTurns,
      hasRefusedBlocks: conversation.hasRefusedBlocks,
    };
    const ids = idsUnusedIn(conversation.messages);
    return {
      input: { model, ...ours, request: { ...converted, native } },
      encoder: stream ? new AnthropicEncoder(showsThinking, ids) : undefined,
      reply: (reply, xRouter) => writeReply(reply, xRouter, showsThinking, ids),
    };
  },
};
