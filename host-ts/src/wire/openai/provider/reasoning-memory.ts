/** The reasoning of answers that called tools. DeepSeek and OpenRouter want it back, and many clients cannot keep it. */
import { createHash } from 'node:crypto';
import { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import type { Target } from '../../adapter.ts';
import { outlineOf } from '../../chat/converted-message.ts';
import { type Message, toolCallsOf } from '../../chat/reply.ts';
import { type ChatRequest, messageText } from '../../chat/request.ts';

// A shorter id, such as "call_0", could recur in another turn or conversation.
const MIN_UNIQUE_ID_LENGTH = 20;
const NO_REASONING = toJson('');

/** Makes the key of the answer that has this first call and follows this many others. */
function keysFor({ messages }: ChatRequest, { model }: Target): (callId: string, answers: number) => string {
  const prefix = `reasoning ${model} `;
  let conversation: string | undefined;
  return (callId, answers) => {
    if (callId.length >= MIN_UNIQUE_ID_LENGTH) return prefix + callId;
    const question = conversation ? undefined : messages.find((message) => outlineOf(message).role === 'user');
    conversation ??= createHash('sha256')
      .update(question ? messageText(question) : '')
      .digest('base64');
    return `${prefix}${callId} ${answers} ${conversation}`;
  };
}

/** Visits each answer with tool calls. */
function forEachKey(request: ChatRequest, target: Target, visit: (key: string, at: number) => void): void {
  const keyOf = keysFor(request, target);
  let answers = 0;
  request.messages.forEach((message, at) => {
    const { role, calls } = outlineOf(message);
    if (calls.length > 0) visit(keyOf(calls[0]?.id as string, answers), at);
    if (role === 'assistant') answers++;
  });
}

/** A client of Chat Completions sees the reasoning itself, so it is helped only where the server is known to need it. */
export function recalls(request: ChatRequest, target: Target): string[] | undefined {
  const { reasoning_back, refuses_in_messages } = target.profile ?? {};
  const mayWantIt = reasoning_back ?? (request.native && !refuses_in_messages?.includes('reasoning_content'));
  if (!mayWantIt || !request.params.has('tools')) return undefined;
  const keys: string[] = [];
  forEachKey(request, target, (key) => keys.push(key));
  return keys;
}

export function withReasoningBack(request: ChatRequest, target: Target): readonly unknown[] {
  const { state, messages, fitting } = request;
  if (!state) return messages;
  // DeepSeek refuses a call without the member, also when another model made it.
  const demandsText = target.profile?.reasoning_back === 'reasoning_content';
  const restored: unknown[] = [...messages];
  forEachKey(request, target, (key, at) => {
    const kept = state.get(key);
    if (!kept && !demandsText) return;
    const members = (messages[at] as Json).members();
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
  private callId: string | undefined;

  add(message: Message | undefined): void {
    if (typeof message?.reasoning_content === 'string') this.text += message.reasoning_content;
    if (Array.isArray(message?.reasoning_details)) for (const piece of message.reasoning_details) this.addDetail(piece);
    this.callId ??= toolCallsOf(message)[0]?.id;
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
    const { text, details, callId } = this;
    if (!callId || (!text && details.length === 0)) return;
    const answers = request.messages.filter((message) => outlineOf(message).role === 'assistant').length;
    const kept = details.length > 0 ? { reasoning_details: details } : { reasoning_content: text };
    request.state?.keep(keysFor(request, target)(callId, answers), JSON.stringify(kept));
  }
}
