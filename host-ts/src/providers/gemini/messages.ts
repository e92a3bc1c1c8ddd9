/** Messages as Gemini's system instruction and contents. */
import type { Json } from '../../json/json.ts';
import { argumentsOf, cannotCarry } from '../carry.ts';
import { contentParts, type WirePart } from './parts.ts';
import { recallSignature, signatureOn, UNSIGNED } from './signatures.ts';
import { API } from './wire.ts';

export interface Turn {
  role: 'user' | 'model';
  parts: WirePart[];
}

/** A tool call that awaits its result, and the result's place in the next turn. */
interface OpenCall {
  name: string;
  position: number;
}

export function convertMessages(messages: readonly Json[], demandsSignatures: boolean) {
  const conversation = new Conversation(demandsSignatures);
  for (const [index, message] of messages.entries()) conversation.add(message, `messages/${index}`);
  conversation.closeResults();
  const { system, contents } = conversation;
  if (contents.length === 0) throw cannotCarry(API, 'messages', 'a conversation with no user or assistant content');
  return { systemInstruction: system.length > 0 ? { parts: system } : undefined, contents };
}

class Conversation {
  readonly system: WirePart[] = [];
  readonly contents: Turn[] = [];
  private readonly demandsSignatures: boolean;
  /** Some providers give parallel calls the same id, so each id has a stack, with its earliest call on top. */
  private open = new Map<string, OpenCall[]>();
  private results: { position: number; part: WirePart; media: WirePart[] }[] = [];

  constructor(demandsSignatures: boolean) {
    this.demandsSignatures = demandsSignatures;
  }

  add(source: Json, place: string): void {
    const parts = contentParts(source, place);
    // Listed once, since each look-up in a span would read the whole message again.
    const message = source.members();
    const role = message.get('role')?.string();
    if (role === 'system' || role === 'developer') {
      if (parts.some((part) => !part.text)) throw cannotCarry(API, place, `${place}, an instruction that is not text`);
      for (const part of parts) this.system.push(part);
    } else if (role === 'tool') {
      this.addResult(message, parts, place);
    } else {
      this.closeResults();
      if (role === 'assistant') this.addModelTurn(message, parts, place);
      else if (role !== 'user') throw cannotCarry(API, `${place}/role`, `the role of ${place}`);
      else if (parts.length > 0) this.contents.push({ role: 'user', parts });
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

  private addModelTurn(message: ReadonlyMap<string, Json>, parts: WirePart[], place: string): void {
    for (const member of ['function_call', 'audio']) {
      if (message.get(member)?.orAbsent()) throw cannotCarry(API, `${place}/${member}`);
    }
    const last = parts.at(-1);
    if (last) last.thoughtSignature = signatureOn(message);
    const all = parts.concat(this.callParts(message.get('tool_calls')?.items() ?? [], place));
    const previous = this.contents.at(-1);
    // A turn with calls may not follow another turn of the model.
    if (previous?.role === 'model') for (const part of all) previous.parts.push(part);
    else if (all.length > 0) this.contents.push({ role: 'model', parts: all });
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
        functionCall: { id: id || undefined, name, args: argumentsOf(API, call, at) },
        thoughtSignature: signatureOn(call) ?? recallSignature(id, name) ?? standIn,
      };
    });
    if (calls.length > 0) for (const sameId of this.open.values()) sameId.reverse();
    return parts;
  }

  private addResult(message: ReadonlyMap<string, Json>, parts: WirePart[], place: string): void {
    const id = message.get('tool_call_id')?.string() ?? '';
    const call = this.open.get(id)?.pop();
    if (!call) throw cannotCarry(API, `${place}/tool_call_id`, `${place}, which answers no open tool call`);
    const texts = parts.flatMap(({ text }) => (text ? [text as Json] : []));
    const output = texts.length === 1 ? texts[0] : texts.map((text) => text.string()).join('\n');
    this.results.push({
      position: call.position,
      part: { functionResponse: { id: id || undefined, name: call.name, response: { output } } },
      media: parts.filter(({ text }) => !text),
    });
  }
}
