import type { Message } from '@anthropic-ai/sdk/resources/messages';
import type { Json } from '../../../base/json/json.ts';
import { Unfencer } from '../../chat/code-fence.ts';
import { type ChatReply, completionHead, replyOf, type ToolCall } from '../../chat/reply.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { badResponse } from '../../provider/read-failure.ts';
import { convertUsage, finishReasonOf, specialTier } from '../stop-reason-and-usage.ts';
import { wantsAnyJson } from './output-format.ts';
import { isThought, rememberThoughts } from './thinking-blocks.ts';

export function reply(body: Json, request: ChatRequest): ChatReply {
  const { content: blocks, model, stop_reason, usage } = body.decode() as Message;
  if (!Array.isArray(blocks)) throw badResponse('the reply is not a message');
  let text = '';
  let reasoning = '';
  let spans: Json[] | undefined;
  const calls: ToolCall[] = [];
  for (const [index, block] of blocks.entries()) {
    if (block.type === 'text') text += block.text;
    else if (block.type === 'thinking') reasoning += block.thinking;
    else if (block.type === 'tool_use') {
      // The arguments are taken as written, so that their digits and order are kept.
      spans ??= body.get('content')?.items();
      const input = spans?.[index]?.get('input')?.orAbsent()?.text() ?? '{}';
      calls.push({ id: block.id, type: 'function', function: { name: block.name, arguments: input } });
    }
  }
  if (wantsAnyJson(request)) {
    const unfencer = new Unfencer();
    text = unfencer.push(text) + unfencer.end();
  }
  const hasCalls = calls.length > 0;
  const thoughts = blocks.filter(isThought);
  rememberThoughts(request, calls[0], thoughts);
  const message = {
    role: 'assistant',
    content: text || (hasCalls ? null : ''),
    reasoning_content: reasoning || undefined,
    thinking_blocks: thoughts.length > 0 ? thoughts : undefined,
    tool_calls: hasCalls ? calls : undefined,
  };
  const choices = [{ index: 0, message, finish_reason: finishReasonOf(stop_reason, hasCalls) }];
  return replyOf({ ...completionHead(model), choices, usage: convertUsage(usage), service_tier: specialTier(usage) });
}
