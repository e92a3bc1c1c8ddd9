/** The reasoning of answers that called tools. DeepSeek and OpenRouter want it back, and many clients cannot keep it. */
import { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import type { Target } from '../../adapter.ts';
import { type Message, toolCallsOf } from '../../chat/reply.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { type FirstCall, nameOfNextTurn, namesOfTurns } from '../../provider/turn-names.ts';

const NO_REASONING = toJson('');

const keyOf = ({ model }: Target, turn: string) => `reasoning ${model} ${turn}`;

/** A client of Chat Completions sees the reasoning itself, so it is helped only where the server is known to need it. */
export function recalls(request: ChatRequest, target: Target): string[] | undefined {
  const { reasoning_back, refuses_in_messages } = target.profile ?? {};
  const mayWantIt = reasoning_back ?? (request.native && !refuses_in_messages?.includes('reasoning_content'));
  if (!mayWantIt || !request.params.has('tools')) return undefined;
  return Array.from(namesOfTurns(request.messages).values(), (turn) => keyOf(target, turn));
}

export function withReasoningBack(request: ChatRequest, target: Target): readonly unknown[] {
  const { state, messages, fitting } = request;
  if (!state) return messages;
  // DeepSeek refuses a call without the member, also when another model made it.
  const demandsText = target.profile?.reasoning_back === 'reasoning_content';
  const restored: unknown[] = [...messages];
  const turns = namesOfTurns(messages);
  messages.forEach((message, at) => {
    const turn = turns.get(message);
    if (turn === undefined) return;
    const kept = state.get(keyOf(target, turn));
    if (!kept && !demandsText) return;
    const members = message.members();
    const recalled = kept ? Json.parse(kept).members() : new Map<string, Json>();
    if (demandsText && !recalled.has('reasoning_content')) recalled.set('reasoning_content', NO_REASONING);
    for (const [name, value] of recalled) {
      if (members.get(name)?.orAbsent()) continue;
      restored[at] = members.set(name, value);
      fitting?.note(`messages/*/${name}`, 'put back');
    }
  });
  return restored;
}

type Detail = Record<string, unknown>;

/** Gathers one answer's reasoning, whole or piece by piece. */
export class HeardReasoning {
  private text = '';
  private readonly details: Detail[] = [];
  private call: FirstCall | undefined;

  add(message: Message | undefined): void {
    if (typeof message?.reasoning_content === 'string') this.text += message.reasoning_content;
    if (Array.isArray(message?.reasoning_details)) for (const piece of message.reasoning_details) this.addDetail(piece);
    this.call ??= toolCallsOf(message).find((call) => call?.id);
  }

  /** OpenRouter streams a text in pieces of one type and index, the last of which has the signature. */
  private addDetail(piece: Detail | null): void {
    if (!piece) return;
    const last = this.details.at(-1);
    const member = piece.type === 'reasoning.summary' ? 'summary' : 'text';
    const isSame = last && last.type === piece.type && last.index === piece.index;
    if (!isSame || last.signature || piece.type === 'reasoning.encrypted') this.details.push({ ...piece });
    else {
      const text = `${last[member] ?? ''}${piece[member] ?? ''}`;
      for (const [name, value] of Object.entries(piece)) last[name] = value || last[name] || value;
      last[member] = text;
    }
  }

  remember(request: ChatRequest, target: Target): void {
    const { text, details, call } = this;
    if (!call || (!text && details.length === 0)) return;
    const kept = details.length > 0 ? { reasoning_details: details } : { reasoning_content: text };
    request.state?.keep(keyOf(target, nameOfNextTurn(request.messages, call)), JSON.stringify(kept));
  }
}
