/** Messages as Gemini's system instruction and contents. */

import type { Json } from '../../../base/json/json.ts';
import { asLines } from '../../../base/json/write.ts';
import { carriedBy } from '../../chat/converted-message.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { argumentsOf, cannotCarry } from '../../provider/convert-request.ts';
import { API } from '../format-types.ts';
import type { OwnContents } from '../own-contents.ts';
import { contentParts, type WirePart } from './parts.ts';
import { recallSignature, signatureOn, UNSIGNED } from './signatures.ts';

/** Gemini wants a call to follow a user's turn, which a trimmed history may lack. */
const CUT_SHORT = '(The conversation before this point is not shown.)';

/** A part that we wrote, or a Gemini client's own. */
type TurnPart = WirePart | Json;

export interface Turn {
  role: 'user' | 'model';
  parts: TurnPart[];
}

/** A tool call that awaits its result, and the result's place in the next turn. */
interface OpenCall {
  name: string;
  position: number;
}

/** A message that is still as a Gemini client sent it keeps its `own` parts. */
export function convertMessages(chat: ChatRequest, demandsSignatures: boolean, own?: OwnContents) {
  const conversation = new Conversation(demandsSignatures, own, chat);
  for (const [index, message] of chat.messages.entries()) conversation.add(message, `messages/${index}`);
  conversation.closeResults();
  const { system, contents } = conversation;
  if (contents.length === 0) throw cannotCarry(API, 'messages', 'a conversation with no user or assistant content');
  return { systemInstruction: system.length > 0 ? { parts: system } : undefined, contents };
}

class Conversation {
  readonly system: TurnPart[] = [];
  readonly contents: Turn[] = [];
  private readonly demandsSignatures: boolean;
  private readonly own: OwnContents | undefined;
  private readonly chat: ChatRequest;
  /** Some providers give parallel calls the same id, so each id has a stack, with its earliest call on top. */
  private open = new Map<string, OpenCall[]>();
  private results: { position: number; part: TurnPart; media: WirePart[] }[] = [];

  constructor(demandsSignatures: boolean, own: OwnContents | undefined, chat: ChatRequest) {
    this.chat = chat;
    this.own = own;
    this.demandsSignatures = demandsSignatures;
  }

  add(source: Json, place: string): void {
    const own = this.own && carriedBy(source).own?.blocks;
    const parts = own ? [] : contentParts(source, place);
    // Listed once, since each look-up in a span would read the whole message again.
    const message = source.members();
    const role = message.get('role')?.string();
    if (role === 'system' || role === 'developer') {
      if (parts.some((part) => !part.text)) throw cannotCarry(API, place, `${place}, an instruction that is not text`);
      for (const part of own ?? parts) this.system.push(part);
    } else if (role === 'tool') {
      this.addResult(message, parts, place, own?.[0]);
    } else {
      this.closeResults();
      if (role === 'assistant') this.addModelTurn(message, parts, place, own);
      else if (role !== 'user') throw cannotCarry(API, `${place}/role`, `the role of ${place}`);
      else if (own || parts.length > 0) this.contents.push({ role: 'user', parts: [...(own ?? parts)] });
    }
  }

  /** Gemini wants the results of parallel calls in one turn, in the order of the calls. */
  closeResults(): void {
    if (this.results.length === 0) return;
    const results = this.results.sort((a, b) => a.position - b.position);
    const parts = results.map(({ part }) => part).concat(results.flatMap(({ media }) => media));
    this.contents.push({ role: 'user', parts });
    this.results = [];
  }

  private addModelTurn(
    message: ReadonlyMap<string, Json>,
    parts: WirePart[],
    place: string,
    own?: readonly Json[],
  ): void {
    for (const member of ['function_call', 'audio']) {
      if (message.get(member)?.orAbsent()) throw cannotCarry(API, `${place}/${member}`);
    }
    const last = parts.at(-1);
    if (last) last.thoughtSignature = signatureOn(message);
    const calls = this.callParts(message.get('tool_calls')?.items() ?? [], place);
    const all = own ? this.signed(own) : parts.concat(calls);
    if (calls.length > 0 && this.contents.length <= 1 && this.contents[0]?.role !== 'user') {
      this.contents.unshift({ role: 'user', parts: [{ text: CUT_SHORT }] });
      this.chat.fitting?.note('messages', 'a user turn put before the first tool call');
    }
    const previous = this.contents.at(-1);
    // A turn with calls may not follow another turn of the model.
    if (previous?.role === 'model') for (const part of all) previous.parts.push(part);
    else if (all.length > 0) this.contents.push({ role: 'model', parts: all });
  }

  /** A client's own parts, with the stand-in where Gemini would refuse an unsigned call. */
  private signed(parts: readonly Json[]): TurnPart[] {
    const first = parts.find((part) => part.get('functionCall') ?? part.get('function_call'));
    const members = first?.members();
    const signature = members?.get('thoughtSignature') ?? members?.get('thought_signature');
    if (!members || signature?.string() || !this.demandsSignatures) return [...parts];
    members.delete('thought_signature');
    return parts.map((part) =>
      part === first ? { ...Object.fromEntries(members), thoughtSignature: UNSIGNED } : part,
    );
  }

  /** An id that was made up for a Gemini client's call does not go back to Gemini. */
  private wireId(id: string): string | undefined {
    const own = this.own?.calls.get(id);
    return own ? own.id : id || undefined;
  }

  private callParts(calls: readonly Json[], place: string): WirePart[] {
    if (calls.length > 0) this.open = new Map();
    const parts = calls.map((call, position): WirePart => {
      const at = `${place}/tool_calls/${position}`;
      const id = call.get('id')?.string() ?? '';
      const name = call.get('function')?.get('name')?.string();
      if (!name) throw cannotCarry(API, at, `${at}, which names no function`);
      const sameId = this.open.get(id) ?? [];
      sameId.push({ name, position });
      this.open.set(id, sameId);
      // Gemini signs, and checks, only the first of parallel calls.
      const standIn = position === 0 && this.demandsSignatures ? UNSIGNED : undefined;
      return {
        functionCall: { id: this.wireId(id), name, args: argumentsOf(call, this.chat.fitting) },
        thoughtSignature:
          signatureOn(call) ??
          this.own?.calls.get(id)?.signature ??
          recallSignature(this.chat.state, id, name) ??
          standIn,
      };
    });
    if (calls.length > 0) for (const sameId of this.open.values()) sameId.reverse();
    return parts;
  }

  private addResult(message: ReadonlyMap<string, Json>, parts: WirePart[], place: string, own?: Json): void {
    const id = message.get('tool_call_id')?.string() ?? '';
    const call = this.open.get(id)?.pop();
    if (!call) throw cannotCarry(API, `${place}/tool_call_id`, `${place}, which answers no open tool call`);
    const texts = parts.flatMap(({ text }) => (text ? [text as Json] : []));
    const output = asLines(texts);
    this.results.push({
      position: call.position,
      part: own ?? { functionResponse: { id: this.wireId(id), name: call.name, response: { output } } },
      media: parts.filter(({ text }) => !text),
    });
  }
}
