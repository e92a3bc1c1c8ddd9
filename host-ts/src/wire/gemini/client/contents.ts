/** Gemini's system instruction and contents as messages. */

import { invalidRequest } from '../../../base/errors.ts';
import type { Json } from '../../../base/json/json.ts';
import { Quoted, toJson } from '../../../base/json/write.ts';
import { lowerName } from '../../../base/lower-name.ts';
import { type MadeCall, type MadeMessage, MessageList } from '../../chat/message-list.ts';
import type { OwnCall, OwnContents } from '../own-contents.ts';
import { GEMINI_PARTS } from './editable-parts.ts';
import { lossAt } from './left-out.ts';
import type { LenientFields } from './lenient-fields.ts';
import { PART_HINTS, plainOutput, takeMedia, unknownKinds } from './media.ts';

type Role = MadeMessage['role'];

const ROLES = new Map<string, Role>([
  ['', 'user'],
  ['user', 'user'],
  ['function', 'user'],
  ['tool', 'user'],
  ['model', 'assistant'],
]);

/** For a response whose call was trimmed away. It is sent as text. */
const NO_CALL = 'call_gemini_missing';

type TextPart = { type: 'text'; text: Json };
type ContentPart = TextPart | object;

/** A lone text is a string, which every provider takes. So are the pieces of an answer, which may break anywhere. */
function contentOf(parts: ContentPart[], role: string): unknown {
  const texts = parts.filter((part): part is TextPart => 'text' in part).map(({ text }) => text);
  if (texts.length < parts.length || (texts.length > 1 && role !== 'assistant')) return parts;
  return texts.length === 1 ? texts[0] : texts.map((text) => text.string()).join('');
}

const partsOf = (content: LenientFields) => content.takeObjects('parts');

export class ContentsReader implements OwnContents {
  readonly messages: Json[];
  private readonly list = new MessageList();
  readonly calls = new Map<string, OwnCall>();
  hasUnsignedCalls = false;
  hasEmptyTexts = false;
  /** The ids of the calls that await a response, and the ids of each function's calls in order. */
  private open = new Set<string>();
  private waiting = new Map<string, { ids: string[]; next: number }>();

  constructor(body: LenientFields) {
    const instruction = body.takeObjectIfGiven('systemInstruction');
    if (instruction) this.addTurn('system', [instruction]);
    const turns: { role: Role; contents: LenientFields[] }[] = [];
    for (const content of body.takeObjects('contents')) {
      const role = ROLES.get(lowerName(content.takeString('role')) ?? '');
      if (!role) throw invalidRequest(content.at('role'), 'must be "user" or "model"');
      const previous = turns.at(-1);
      // The SDK's chat keeps each event of a streamed answer as a turn of its own.
      if (role === 'assistant' && previous?.role === role) previous.contents.push(content);
      else turns.push({ role, contents: [content] });
    }
    for (const { role, contents } of turns) this.addTurn(role, contents);
    this.messages = this.list.finish();
  }

  private addTurn(role: Role, turn: LenientFields[]): void {
    const content: ContentPart[] = [];
    const calls: MadeCall[] = [];
    const own: Json[] = [];
    const attached: object[] = [];
    const lost: string[] = [];
    let reasoning = '';
    for (const part of turn.length === 1 ? partsOf(turn[0] as LenientFields) : turn.flatMap(partsOf)) {
      const { source } = part;
      const response = role === 'user' && part.takeObjectIfGiven('functionResponse');
      if (response) {
        const [other] = part.beyond(['thought', ...PART_HINTS]);
        if (other) throw invalidRequest(other, 'cannot share a part with functionResponse');
        for (const media of this.addResult(response, source)) attached.push(media);
        continue;
      }
      if (role === 'assistant' && part.members.size === 1 && part.members.get('text')?.is('')) {
        this.hasEmptyTexts = true;
        continue;
      }
      own.push(source);
      const isThought = part.take('thought', 'boolean')?.boolean() && role === 'assistant';
      const text = part.take('text', 'string');
      if (text && isThought) reasoning += text.string();
      else if (text && !text.is('')) content.push({ type: 'text', text });
      content.push(...takeMedia(part, lost));
      const call = role === 'assistant' && part.takeObjectIfGiven('functionCall');
      if (call) calls.push(this.readCall(call, part.takeString('thoughtSignature'), calls.length === 0, lost));
      lost.push(...part.beyond(PART_HINTS));
      for (const value of unknownKinds(part)) content.push({ type: 'text', text: toJson(value.text()) });
    }
    for (const piece of turn) lost.push(...piece.beyond(['role']));
    // Most providers take only text in a tool's result.
    if (attached.length > 0) this.list.addAttachment(attached);
    if (own.length === 0) return;
    const message = {
      role,
      content: calls.length > 0 && content.length === 0 ? null : contentOf(content, role),
      reasoning_content: reasoning || undefined,
      tool_calls: calls,
    };
    this.add(message, own, lost);
  }

  private add(message: MadeMessage, blocks: Json[] | undefined, [lost]: string[]): void {
    const own = blocks && { format: GEMINI_PARTS, blocks };
    this.list.add(message, own, lost ? [lossAt(lost)] : undefined);
  }

  private readCall(call: LenientFields, signature: string | undefined, isFirst: boolean, lost: string[]): MadeCall {
    const name = call.takeRequired('name', 'string').string() as string;
    const ownId = call.takeString('id') || undefined;
    // Made from the position, so that the next request begins alike and a prompt cache still hits.
    const id = ownId && !this.calls.has(ownId) ? ownId : `call_gemini_${this.calls.size}`;
    this.calls.set(id, { id: ownId, signature });
    if (isFirst && !signature) this.hasUnsignedCalls = true;
    if (isFirst) {
      this.open = new Set();
      this.waiting = new Map();
    }
    this.open.add(id);
    const queue = this.waiting.get(name) ?? { ids: [], next: 0 };
    this.waiting.set(name, queue);
    queue.ids.push(id);
    const args = call.take('args', 'object');
    lost.push(...call.beyond());
    return { id, name, arguments: args ? new Quoted(args) : '{}' };
  }

  /** Returns the media that came with the result. */
  private addResult(response: LenientFields, source: Json): object[] {
    const lost: string[] = [];
    const id = this.closeCall(
      response.takeString('id') ?? '',
      response.takeRequired('name', 'string').string() as string,
    );
    const value = response.take('response', 'object');
    const media = response.takeObjects('parts').flatMap((part) => {
      const taken = takeMedia(part, lost);
      lost.push(...part.beyond());
      return taken;
    });
    const content = plainOutput(value) ?? (value ? new Quoted(value) : '');
    const message: MadeMessage = { role: 'tool', tool_call_id: id ?? NO_CALL, content };
    this.add(message, media.length > 0 ? undefined : [source], lost.concat(response.beyond()));
    return media;
  }

  /** The call with this id, or else the earliest open call of this function. */
  private closeCall(id: string, name: string): string | undefined {
    if (this.open.delete(id)) return id;
    const queue = this.waiting.get(name);
    while (queue && queue.next < queue.ids.length) {
      const earliest = queue.ids[queue.next++] as string;
      if (this.open.delete(earliest)) return earliest;
    }
    return undefined;
  }
}
