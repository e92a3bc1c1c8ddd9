/** Takes the texts of a reply through passes, whole or as it streams, and in the provider's own format too. */

import { Failure } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { ChatReply, Chunk, Completion } from '../chat/reply.ts';
import { objectIn, type Replacement, replaced } from '../chat/write-back-text.ts';
import { anthropicTexts } from './anthropic.ts';
import { chatTexts } from './chat.ts';
import { geminiTexts } from './gemini.ts';
import { responsesTexts } from './responses.ts';
import { type Piece, type ReplyTexts, type Slot, type TextKind, type TextPass, withMembers } from './slots.ts';

/** Gives the pass for a text that begins, or nothing to leave it as it is. */
type Open = (kind: TextKind) => TextPass | undefined;

const NATIVE_TEXTS: Record<string, ReplyTexts> = {
  anthropic: anthropicTexts,
  gemini: geminiTexts,
  responses: responsesTexts,
};

function textsOf(api: string | undefined): ReplyTexts {
  const texts = NATIVE_TEXTS[api ?? ''];
  if (!texts) throw new Error(`nothing knows where the texts of a reply in the format ${api} stand`);
  return texts;
}

const textIn = (span: Json | undefined) => (span?.type === 'object' ? span.text() : span?.string());

/** The edits to one JSON value. */
class Edits {
  private readonly byStart = new Map<number, Replacement>();

  set({ span, spelling }: Slot, text: string): void {
    if (spelling?.orAbsent() && !spelling.isEmpty)
      this.byStart.set(spelling.start, [spelling, toJson(spelling.type === 'array' ? [] : null)]);
    if (!span || text === textIn(span)) return;
    const value = span.type === 'object' ? objectIn(text) : toJson(text);
    if (!value) throw new Failure('plugin_failed', "a plugin made a tool call's arguments into what is not JSON");
    this.byStart.set(span.start, [span, value]);
  }

  setWhole(slot: Slot, open: Open): void {
    const text = textIn(slot.span);
    const pass = text && text !== '{}' && open(slot.kind);
    if (pass) this.set(slot, pass.write(text) + pass.end());
  }

  /** The very same value if there are none. */
  appliedTo(value: Json): Json {
    return this.byStart.size > 0 ? replaced(value, [...this.byStart.values()]) : value;
  }
}

function editWhole(body: Json, texts: ReplyTexts, open: Open): Json {
  const edits = new Edits();
  for (const slot of texts.inReply(body)) edits.setWhole(slot, open);
  return edits.appliedTo(body);
}

/** `api` is the client's own format, in which `reply.native` is. */
export function editReply(reply: ChatReply, api: string | undefined, open: Open): ChatReply {
  const json = editWhole(reply.json, chatTexts, open);
  const completion = json === reply.json ? reply.completion : (json.decode() as Completion);
  return extended(reply, { json, completion, native: reply.native && editWhole(reply.native, textsOf(api), open) });
}

/** The events of one stream, in one format. */
class EventEditor {
  private readonly texts: ReplyTexts;
  private readonly open: Open;
  private readonly channels = new Map<string, { pass: TextPass | undefined; piece: Piece }>();
  private added = 0;

  constructor(texts: ReplyTexts, open: Open) {
    this.texts = texts;
    this.open = open;
  }

  /** The event comes last, after any that carry the rest of the texts that it ends. */
  edit(event: Json): Json[] {
    const { slots, ends } = this.texts.inEvent(event);
    const edits = new Edits();
    const latest = new Map<string, [slot: Slot, text: string]>();
    for (const slot of slots) {
      const { piece, span, kind } = slot;
      if (!piece || span?.type !== 'string') edits.setWhole(slot, this.open);
      else if (!span.is('')) {
        const { pass } = this.channels.get(piece.channel) ?? { pass: this.open(kind) };
        this.channels.set(piece.channel, { pass, piece });
        const earlier = latest.get(piece.channel);
        if (earlier) edits.set(...earlier);
        if (pass) latest.set(piece.channel, [slot, pass.write(span.string() as string)]);
      }
    }
    const before = this.close(ends, latest);
    for (const [slot, text] of latest.values()) edits.set(slot, text);
    return this.numbered([...before, edits.appliedTo(event)]);
  }

  end(): Json[] {
    return this.close(() => true, new Map());
  }

  /** The rest of a text joins its piece in `latest`, or else becomes an event. */
  private close(ends: (channel: string) => boolean, latest: Map<string, [Slot, string]>): Json[] {
    const events: Json[] = [];
    for (const [channel, { pass, piece }] of this.channels) {
      if (!ends(channel)) continue;
      this.channels.delete(channel);
      const rest = pass?.end() ?? '';
      const last = latest.get(channel);
      if (last) last[1] += rest;
      else if (rest) events.push(toJson(piece.alone(rest)));
    }
    return events;
  }

  private numbered(events: Json[]): Json[] {
    const { counter } = this.texts;
    const own = counter && events.at(-1)?.get(counter)?.number();
    if (typeof own !== 'number' || (this.added === 0 && events.length === 1)) return events;
    const first = own + this.added;
    this.added += events.length - 1;
    return events.map((event, at) => toJson(withMembers(event, { [counter as string]: first + at })));
  }
}

export class StreamEditor {
  private readonly api: string | undefined;
  private readonly open: Open;
  private readonly converted: EventEditor;
  private native: EventEditor | undefined;

  constructor(api: string | undefined, open: Open) {
    this.api = api;
    this.open = open;
    this.converted = new EventEditor(chatTexts, open);
  }

  edit(chunks: readonly Chunk[]): Chunk[] {
    return chunks.flatMap((chunk) => {
      const event = objectIn(chunk.native?.data ?? chunk.text);
      if (!event) return chunk;
      if (chunk.native) this.native ??= new EventEditor(textsOf(this.api), this.open);
      const editor = (chunk.native && this.native) || this.converted;
      const edited = editor
        .edit(event)
        .map((each) => (each === event ? chunk : chunk.native ? asNative(each) : asChunk(each)));
      const nativeReply = chunk.nativeReply && editWhole(chunk.nativeReply, textsOf(this.api), this.open);
      return nativeReply ? edited.map((each) => ({ ...each, nativeReply })) : edited;
    });
  }

  /** What is still held back of a stream that did not mark its end. */
  end(): Chunk[] {
    return this.native ? this.native.end().map(asNative) : this.converted.end().map(asChunk);
  }
}

const asChunk = (event: Json): Chunk => ({ text: event.text(), completion: event.decode() as Completion });

const asNative = (event: Json): Chunk => ({
  text: '',
  completion: {},
  native: { name: event.get('type')?.string(), data: event.text() },
});
