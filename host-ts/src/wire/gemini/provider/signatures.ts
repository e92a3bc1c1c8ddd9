/** Thought signatures, which Gemini wants back with the tool calls that it made. */

import type { Json } from '../../../base/json/json.ts';
import type { Message, ToolCall } from '../../chat/reply.ts';
import { type ChatRequest, hasRole } from '../../chat/request.ts';
import type { ConversationState } from '../../conversation-state.ts';

type SignedCall = ToolCall & { extra_content?: { google: { thought_signature: string } } };

/** Google's documented stand-in for a call that Gemini did not sign. */
export const UNSIGNED = 'skip_thought_signature_validator';

// Many clients keep only a call's id, name and arguments. The id cannot hold the signature, because other providers
// limit its length and the conversation could then no longer fall back to them.
const keyOf = (id: string | undefined, name: string | undefined) => `signature ${id} ${name}`;

export function rememberSignatures({ state }: ChatRequest, { tool_calls }: Message): void {
  for (const call of (tool_calls ?? []) as SignedCall[]) {
    const signature = call.extra_content?.google.thought_signature;
    if (signature) state?.keep(keyOf(call.id, call.function?.name), signature);
  }
}

/** A client that kept one signature of a turn has kept them all. */
export function signatureKeys({ messages }: ChatRequest): string[] {
  return messages.flatMap((message) => {
    const calls = hasRole(message, 'assistant') ? (message.get('tool_calls')?.items() ?? []) : [];
    if (calls.some(signatureOn)) return [];
    return calls.map((call) => keyOf(call.getString('id'), call.get('function')?.getString('name')));
  });
}

export function recallSignature(state: ConversationState | undefined, id: string, name: string): string | undefined {
  return state?.get(keyOf(id, name));
}

/** The `extra_content` of a message or a tool call. */
export function extraContent(signature: string | undefined): object | undefined {
  return signature ? { google: { thought_signature: signature } } : undefined;
}

export function signatureOn(holder: Pick<Json, 'get'>): string | undefined {
  return holder.get('extra_content')?.get('google')?.getString('thought_signature') || undefined;
}
