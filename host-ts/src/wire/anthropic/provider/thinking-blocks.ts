/** Signed thinking, which the API wants back with the tool calls that followed it. */
import type { RedactedThinkingBlock, ThinkingBlock } from '@anthropic-ai/sdk/resources/messages';
import { Json } from '../../../base/json/json.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { type FirstCall, nameOfNextTurn, namesOfTurns, Prefix } from '../../provider/turn-names.ts';
import type { Block, Turn } from '../format-types.ts';

export type Thought = ThinkingBlock | RedactedThinkingBlock;

/** For the many clients that keep only the members that OpenAI defines. */
const keyOf = (turn: string) => `thought ${turn}`;

function keyToRecall(message: Json, turn: string | undefined): string | undefined {
  return turn !== undefined && signedBlocks(message.get('thinking_blocks')).length === 0 ? keyOf(turn) : undefined;
}

export function isThought<T extends { type: unknown }>(block: T): block is T & Thought {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}

/** Newer models bind a signature to the tools, instructions and messages before it. */
function signedPrefix({ params, messages }: ChatRequest): Prefix {
  const tools = (params.get('tools')?.items() ?? []).map((tool) => tool.get('function'));
  return new Prefix(messages, [...tools, params.get('response_format')]);
}

export function rememberThoughts(request: ChatRequest, call: FirstCall | undefined, thoughts: Thought[]): void {
  const { state, messages } = request;
  if (!call || thoughts.length === 0 || !state) return;
  const prefix = signedPrefix(request).digest(messages.length);
  state.keep(keyOf(nameOfNextTurn(messages, call)), JSON.stringify({ prefix, thoughts }));
}

/** An Anthropic client sends its own blocks back. */
export function thoughtKeys({ messages, native }: ChatRequest): string[] {
  if (native?.api === 'anthropic') return [];
  return [...namesOfTurns(messages)].flatMap(([message, turn]) => keyToRecall(message, turn) ?? []);
}

/** The blocks that the client dropped, by the place of their message, where all before them is as it was. */
export function recalledThoughts(request: ChatRequest): Map<number, Block[]> {
  const recalled = new Map<number, Block[]>();
  const turns = namesOfTurns(request.messages);
  let prefix: Prefix | undefined;
  for (const [at, message] of request.messages.entries()) {
    const key = keyToRecall(message, turns.get(message));
    const text = key && request.state?.get(key);
    if (!text) continue;
    const kept = Json.parse(text);
    prefix ??= signedPrefix(request);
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
