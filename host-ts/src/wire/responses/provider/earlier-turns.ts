/** What a response leaves for the next turn: its reasoning, which only its own provider can read, and where it is stored. */

import type { Response, ResponseOutputItem } from 'openai/resources/responses/responses';
import type { Target } from '../../adapter.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { nameOfNextTurn, namesOfTurns } from '../../provider/turn-names.ts';
import { ownRequest, type StoredResponse, storedResponseKey } from '../own-request.ts';

/** For clients that have no place for reasoning items. */
const turnKey = (turn: string) => `reasoning ${turn}`;
const makerKey = (reasoningId: string) => `maker ${reasoningId}`;

interface Turn {
  provider: string;
  /** The output, less what the client has: the text of messages, and all but the ids of calls. */
  outline: { type: string; id?: string; call_id?: string | null; phase?: string | null }[];
}

const isCall = <Item extends { type: string }>(item: Item): item is Item & { call_id: string; name: string } =>
  item.type === 'function_call' || item.type === 'custom_tool_call';

export function recalls({ native, messages }: ChatRequest): string[] {
  const own = ownRequest(native);
  if (own) return own.reasoningIds.map(makerKey);
  return [...namesOfTurns(messages).values()].map(turnKey);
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
  const call = output.find(isCall);
  const thoughts = output.filter((item) => item.type === 'reasoning');
  // One that has nothing but its id could be found only in a stored response.
  const areWhole = thoughts.every(({ encrypted_content, content }) => encrypted_content || content?.length);
  if (!call || thoughts.length === 0 || !areWhole) return;
  const turn: Turn = { provider, outline: output.map(outlined) };
  const name = nameOfNextTurn(chat.messages, { id: call.call_id, function: { name: call.name } });
  state?.keep(turnKey(name), JSON.stringify(turn));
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
  turn: string | undefined,
  text: string | undefined,
  calls: readonly { call_id: unknown }[],
): unknown[] | undefined {
  const kept = turn && state?.get(turnKey(turn));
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
