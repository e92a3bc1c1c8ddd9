import type { ConverseResponse } from '@aws-sdk/client-bedrock-runtime';
import type { Json } from '../../base/json/json.ts';
import { wantsAnyJson } from '../anthropic/provider/output-format.ts';
import { rememberThoughts, type Thought } from '../anthropic/provider/thinking-blocks.ts';
import { Unfencer } from '../chat/code-fence.ts';
import { type ChatReply, completionHead, replyOf, type ToolCall } from '../chat/reply.ts';
import type { ChatRequest } from '../chat/request.ts';
import { badResponse, failureOfError } from '../provider/read-failure.ts';
import { convertUsage, finishReasonOf, redactedThought } from './ending.ts';
import type { Family } from './families.ts';
import type { Parsed } from './format-types.ts';

export function reply(body: Json, request: ChatRequest, model: string, family: Family): ChatReply {
  const response = body.decode() as Parsed<ConverseResponse>;
  const blocks = response.output?.message?.content;
  if (!Array.isArray(blocks))
    throw body.get('message') ? failureOfError(response) : badResponse('the reply is not a message');
  let text = '';
  let reasoning = '';
  let systemCalls = 0;
  let spans: Json[] | undefined;
  const calls: ToolCall[] = [];
  const thoughts: Thought[] = [];
  const images: object[] = [];
  for (const [index, { text: said, citationsContent, reasoningContent, toolUse, image }] of blocks.entries()) {
    text += said ?? citationsContent?.content?.map((part) => part.text ?? '').join('') ?? '';
    const { text: thinking = '', signature } = reasoningContent?.reasoningText ?? {};
    reasoning += thinking;
    if (signature) thoughts.push({ type: 'thinking', thinking, signature });
    if (reasoningContent?.redactedContent) thoughts.push(redactedThought(reasoningContent.redactedContent));
    if (image?.source?.bytes)
      images.push({ type: 'image_url', image_url: { url: `data:image/${image.format};base64,${image.source.bytes}` } });
    if (toolUse?.type === 'server_tool_use') systemCalls++;
    else if (toolUse) {
      // The arguments are taken as written, so that their digits and order are kept.
      spans ??= body.get('output')?.get('message')?.get('content')?.items();
      const input = spans?.[index]?.get('toolUse')?.get('input')?.orAbsent()?.text() ?? '{}';
      calls.push({ id: toolUse.toolUseId, type: 'function', function: { name: toolUse.name, arguments: input } });
    }
  }
  if (wantsAnyJson(request)) {
    const unfencer = new Unfencer();
    text = unfencer.push(text) + unfencer.end();
  }
  const hasCalls = calls.length > 0;
  const usage = convertUsage(response, systemCalls);
  const finish_reason = finishReasonOf(response.stopReason, hasCalls, usage);
  // Claude would refuse another maker's signature, should the conversation come to it.
  const signed = family.isClaude ? thoughts : [];
  rememberThoughts(request, calls[0], signed);
  const message = {
    role: 'assistant',
    content: text || (hasCalls ? null : ''),
    reasoning_content: reasoning || undefined,
    thinking_blocks: signed.length > 0 ? signed : undefined,
    tool_calls: hasCalls ? calls : undefined,
    images: images.length > 0 ? images : undefined,
  };
  return replyOf({ ...completionHead(model), choices: [{ index: 0, message, finish_reason }], usage });
}
