/** How each kind of call is described in a recording, and how its answer is kept and given again. */
import type { Account } from '../../base/account.ts';
import { Failure } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { Soon } from '../../base/soon.ts';
import type { CallKind, DecisionRequest, EmbeddingRequest, Target } from '../../wire/adapter.ts';
import { completionOfChunks } from '../../wire/chat/join-chunks.ts';
import type { NativeEvent } from '../../wire/chat/native-request.ts';
import { type ChatReply, type Chunk, type ChunkSink, type Completion, chunksOfReply } from '../../wire/chat/reply.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import { type Usage, writeUsage } from '../../wire/chat/usage.ts';
import { type Embeddings, readVectors } from '../../wire/provider/embedding-vectors.ts';
import { callText, messagesText, shapingParams } from './call-text.ts';

/** Its decoded values, and what joining the chunks makes of them. */
const BYTES_PER_CHUNK = 768;

type Kept = Record<string, unknown>;

export interface Medium<Result> {
  readonly kind: CallKind;
  /** The call's text. `params` are those that the policy's transforms left. */
  describe(target: Target, params: ReadonlyMap<string, Json>): Soon<string>;
  keep(result: Result): Kept;
  give(kept: Kept, usage: Usage | undefined): Result;
}

const plainJson = (value: unknown) => new Json(Buffer.from(JSON.stringify(value)));

export class ChatMedium implements Medium<ChatReply | undefined> {
  readonly kind = 'chat';
  /** Stands before the call's own, and notes what passes. */
  readonly sink: ChunkSink | undefined;
  readonly #request: ChatRequest;
  readonly #chunks: Chunk[] = [];

  constructor(request: ChatRequest, sink: ChunkSink | undefined, account: Account) {
    this.#request = request;
    this.sink = sink && {
      keepsText: true,
      write: (chunks) => {
        for (const chunk of chunks) {
          account.hold(BYTES_PER_CHUNK + 2 * (chunk.native?.data ?? chunk.text).length);
          this.#chunks.push(chunk);
        }
        return sink.write(chunks);
      },
      onDrain: (resume) => sink.onDrain(resume),
      onEnd: (reasons) => sink.onEnd?.(reasons),
    };
  }

  describe(target: Target, params: ReadonlyMap<string, Json>): Soon<string> {
    const { messages, native, maskBody, checkedSchema } = this.#request;
    const call = new Map<string, unknown>(shapingParams(params));
    if (checkedSchema) call.set('schema', checkedSchema);
    // A provider of the client's own format gets more than the conversion shows, and its events are relayed unread.
    if (native && native.api === (target.adapterFor?.(this.#request) ?? target.provider.adapter).api)
      call.set('native', { api: native.api, stream: !!this.sink, body: shapingParams(native.members) });
    const text = `{"messages":${messagesText(messages)}${call.size > 0 ? ',' : ''}${callText(call).slice(1)}`;
    return maskBody ? maskBody(new Json(Buffer.from(text))).then(callText) : text;
  }

  keep(reply: ChatReply | undefined): Kept {
    // As text, since it may hold numbers that JavaScript would round.
    if (reply) return { completion: { ...reply.completion, usage: undefined }, native: reply.native?.text() };
    const chunks = this.#chunks;
    if (chunks.some(({ native }) => native)) return { events: chunks.map(({ native }) => native) };
    const completion = completionOfChunks(chunks.map((chunk) => chunk.completion));
    return { completion, native: chunks[0]?.nativeReply?.text() };
  }

  give(kept: Kept, usage: Usage | undefined): ChatReply | undefined {
    const { events, native } = kept as { events?: NativeEvent[]; native?: string };
    const completion = { ...(kept.completion as Completion), usage: usage && writeUsage(usage) };
    const reply = { json: plainJson(completion), completion, native: native ? Json.parse(native) : undefined };
    this.sink?.write(events?.map((event) => ({ text: '', completion: {}, native: event })) ?? chunksOfReply(reply));
    return this.sink ? undefined : reply;
  }
}

export function decisionMedium({ state, questions, params }: DecisionRequest): Medium<() => Json> {
  return {
    kind: 'decisions',
    describe: () => callText(new Map([['state', state], ['questions', questions], ...shapingParams(params)])),
    keep(read) {
      try {
        return { answers: read().decode() };
      } catch (error) {
        if (error instanceof Failure) return { rejected: error.message };
        throw error;
      }
    },
    give:
      ({ answers, rejected }) =>
      () => {
        if (answers === undefined) throw new Failure('bad_response', String(rejected));
        return plainJson(answers);
      },
  };
}

export function embeddingMedium(request: EmbeddingRequest): Medium<Embeddings> {
  return {
    kind: 'embeddings',
    describe: () => callText(new Map([['input', request.input], ...shapingParams(request.params)])),
    // As text, or each number would take a line.
    keep: ({ members }) => ({ body: toJson(members).text() }),
    give({ body }) {
      const members = Json.parse(String(body)).members();
      return { vectors: readVectors(members.get('data'), request), members };
    },
  };
}
