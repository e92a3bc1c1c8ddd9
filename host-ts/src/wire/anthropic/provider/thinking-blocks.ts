/** Signed thinking, which the API wants back with the tool calls that followed it. */
import { createHash, type Hash } from 'node:crypto';
import type { RedactedThinkingBlock, ThinkingBlock } from '@anthropic-ai/sdk/resources/messages';
import { Json } from '../../../base/json/json.ts';
import { withMember } from '../../../base/json/write.ts';
import { partsOf } from '../../chat/parts.ts';
import { type ChatRequest, hasRole } from '../../chat/request.ts';
import type { Block, Turn } from '../format-types.ts';

export type Thought = ThinkingBlock | RedactedThinkingBlock;

// A short ID, such as a compatible server's "call_0", could recur in another conversation.
const MIN_UNIQUE_ID_LENGTH = 20;

/** By the ID of a turn's first tool call, for the many clients that keep only the members that OpenAI defines. */
function keyOf(callId: string | undefined): string | undefined {
  return callId && callId.length >= MIN_UNIQUE_ID_LENGTH ? `thought ${callId}` : undefined;
}

function keyToRecall(message: Json): string | undefined {
  const key = hasRole(message, 'assistant') && keyOf(message.get('tool_calls')?.items()[0]?.getString('id'));
  return key && signedBlocks(message.get('thinking_blocks')).length === 0 ? key : undefined;
}

export function isThought<T extends { type: unknown }>(block: T): block is T & Thought {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}

/** Newer models bind a signature to the tools, instructions and messages before it. Cache marks may move. */
class Prefix {
  private readonly hash: Hash = createHash('sha256');
  private readonly messages: readonly Json[];
  private length = 0;

  constructor({ params, messages }: ChatRequest) {
    this.messages = messages;
    for (const tool of params.get('tools')?.items() ?? []) this.add(tool.get('function'));
    this.add(params.get('response_format'));
  }

  /** Of the first `length` messages, which may only grow. */
  digest(length: number): string {
    for (const message of this.messages.slice(this.length, length)) {
      const members = message.members();
      this.add(members.get('role'));
      for (const part of partsOf(message)) {
        if (part.type !== 'text') this.add(withMember(part.source, 'cache_control', undefined));
        else if (!part.text.is('')) this.add(part.text);
      }
      for (const call of members.get('tool_calls')?.items() ?? []) this.add(call.get('function'));
    }
    this.length = length;
    return this.hash.copy().digest('base64');
  }

  private add(value: Json | undefined): void {
    if (value) this.hash.update(value.raw());
  }
}

export function rememberThoughts(request: ChatRequest, callId: string | undefined, thoughts: Thought[]): void {
  const key = keyOf(callId);
  if (!key || thoughts.length === 0 || !request.state) return;
  request.state.keep(key, JSON.stringify({ prefix: new Prefix(request).digest(request.messages.length), thoughts }));
}

/** An Anthropic client sends its own blocks back. */
export function thoughtKeys({ messages, native }: ChatRequest): string[] {
  return native?.api === 'anthropic' ? [] : messages.flatMap((message) => keyToRecall(message) ?? []);
}

/** The blocks that the client dropped, by the place of their message, where all before them is as it was. */
export function recalledThoughts(request: ChatRequest): Map<number, Block[]> {
  const recalled = new Map<number, Block[]>();
  let prefix: Prefix | undefined;
  for (const [at, message] of request.messages.entries()) {
    const key = keyToRecall(message);
    const text = key && request.state?.get(key);
    if (!text) continue;
    const kept = Json.parse(text);
    prefix ??= new Prefix(request);
    if (kept.get('prefix')?.is(prefix.digest(at))) recalled.set(at, signedBlocks(kept.get('thoughts')));
    else request.fitting?.note('thinking_blocks', 'not restored, since what came before them has changed');
  }
  return recalled;
}

export function signedBlocks(list: Json | undefined): Block[] {
  return (list?.items() ?? []).flatMap((block): Block[] => {
    const data = block.get('data');
    if (data && block.get('type')?.is('redacted_thinking')) return [{ type: 'redacted_thinking', data }];
    const signature = block.get('signature')?.string();
    return signature ? [{ type: 'thinking', thinking: block.get('thinking') ?? '', signature }] : [];
  });
}

/** Whether the conversation is inside a tool loop whose first turn has no thinking. */
export function loopLacksThinking(turns: readonly Turn[]): boolean {
  const question = turns.findLastIndex(({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result');
  const first = turns.slice(question + 1).find(({ role }) => role !== 'system')?.content ?? [];
  return first.some(({ type }) => type === 'tool_use') && !first.some(isThought);
}
