/** What a response leaves for the next turn: its reasoning, which only its own provider can read, and where it is stored. */

import type { Response, ResponseOutputItem } from 'openai/resources/responses/responses';
import type { Target } from '../../adapter.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { ownRequest, type StoredResponse, storedResponseKey } from '../own-request.ts';

// A short id, such as a compatible server's "call_0", could recur in another conversation.
const MIN_UNIQUE_ID_LENGTH = 20;

/** By a turn's first call, for clients that have no place for reasoning items. */
const turnKey = (callId: string) => `reasoning ${callId}`;
const makerKey = (reasoningId: string) => `maker ${reasoningId}`;

interface Turn {
  provider: string;
  /** The output, less what the client has: the text of messages, and all but the ids of calls. */
  outline: { type: string; id?: string; call_id?: string | null; phase?: string | null }[];
}

const isCall = <Item extends { type: string }>(item: Item): item is Item & { call_id: string } =>
  item.type === 'function_call' || item.type === 'custom_tool_call';

export function recalls({ native, messages }: ChatRequest): string[] {
  const own = ownRequest(native);
  if (own) return own.reasoningIds.map(makerKey);
  return messages.flatMap((message) => {
    const id = message.get('tool_calls')?.items()[0]?.getString('id');
    return id && id.length >= MIN_UNIQUE_ID_LENGTH ? turnKey(id) : [];
  });
}

export function rememberResponse(chat: ChatRequest, target: Target, response: Response): void {
  const { state } = chat;
  const { id, output, usage } = response;
  const provider = target.provider.name;
  const own = ownRequest(chat.native);
  if (own) {
    for (const item of output) if (item.type === 'reasoning') state?.keep(makerKey(item.id), provider);
    const tokens = (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0);
    const stored: StoredResponse = {
      provider,
      model: target.model,
      tokens,
      key: target.provider.keyName,
      conversation: state?.conversation,
    };
    if (own.members.get('store')?.boolean() !== false) state?.keep(storedResponseKey(id), JSON.stringify(stored));
    return;
  }
  const callId = output.find(isCall)?.call_id ?? '';
  const thoughts = output.filter((item) => item.type === 'reasoning');
  // One that has nothing but its id could be found only in a stored response.
  const areWhole = thoughts.every(({ encrypted_content, content }) => encrypted_content || content?.length);
  if (callId.length < MIN_UNIQUE_ID_LENGTH || thoughts.length === 0 || !areWhole) return;
  const turn: Turn = { provider, outline: output.map(outlined) };
  state?.keep(turnKey(callId), JSON.stringify(turn));
}

function outlined(item: ResponseOutputItem): Turn['outline'][number] {
  const { type, id } = item as { type: string; id: string };
  if (isCall(item)) return { type, id, call_id: item.call_id };
  return item.type === 'message' ? { type, id, phase: item.phase } : { ...item, id };
}

/** An answer's items as the provider made them. Undefined if it has changed, since reasoning must keep its next item. */
export function withEarlierReasoning(
  { state }: ChatRequest,
  target: Target,
  text: string | undefined,
  calls: readonly { call_id: unknown }[],
): unknown[] | undefined {
  const kept = calls[0] && state?.get(turnKey(String(calls[0].call_id)));
  if (!kept) return undefined;
  const { provider, outline } = JSON.parse(kept) as Turn;
  const byId = new Map(calls.map((call) => [call.call_id, call]));
  const made = outline.filter(isCall);
  const isSame =
    made.length === calls.length &&
    made.every(({ call_id }) => byId.has(call_id)) &&
    outline.filter(({ type }) => type === 'message').length === (text ? 1 : 0);
  if (provider !== target.provider.name || !isSame) return undefined;
  return outline.map((item) => {
    if (isCall(item)) return { ...byId.get(item.call_id), id: item.id };
    if (item.type !== 'message') return item;
    return {
      ...item,
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text, annotations: [] }],
    };
  });
}

/** The ids of the reasoning items that another provider is known to have made, or that could be another key's. */
export function othersReasoning(
  { state, native }: ChatRequest,
  ids: readonly string[],
  { provider }: Target,
): Set<string> {
  const unproven = ownRequest(native)?.lookedUpIds.filter((id) => !state?.get(makerKey(id))) ?? [];
  return new Set([...unproven, ...ids.filter((id) => (state?.get(makerKey(id)) ?? provider.name) !== provider.name)]);
}
