import { Failure } from '../../base/errors.ts';
import type { ResponseHeaders } from '../../base/http.ts';
import type { Json } from '../../base/json/json.ts';
import type { StreamDecoder, WireRequest } from '../../wire/adapter.ts';
import {
  type Chunk,
  type ChunkSink,
  type Completion,
  chunkLike,
  chunkOf,
  type Message,
} from '../../wire/chat/reply.ts';
import { readUsage, type WireUsage } from '../../wire/chat/usage.ts';
import type { Framer, Framing } from '../../wire/provider/framing.ts';
import { BilledFailure, badResponse } from '../../wire/provider/read-failure.ts';
import type { Attempt } from './attempt.ts';
import { MAX_REPLY_BYTES, ProviderExchange } from './exchange.ts';
import { redactAnswer } from './redact.ts';
import { keptOf } from './reply-memory.ts';
import { StreamIntake } from './stream-intake.ts';

const USAGE_WAIT_MS = 2000;
const MAX_HELD_CHUNKS = 1000;

export interface StreamOptions {
  framing: Framing;
  decoder: StreamDecoder;
  sink: ChunkSink;
  /** Whether the sink gets the provider's own events. They are still decoded, to follow the answer. */
  relaysEvents: boolean;
  /** How many choices must finish. */
  choices: number;
  /** Reads the reply of a provider that ignored `stream`. */
  readWhole(body: Json): Chunk[];
}

/** Relays a streamed answer. Nothing reaches the sink before the first content, so until then a fallback is possible. */
export class StreamExchange extends ProviderExchange<void> {
  private readonly options: StreamOptions;
  private readonly framer: Framer;
  private streaming = false;
  private readonly intake: StreamIntake;
  private held: Chunk[] = [];
  private last: Completion | undefined;
  private sawContent = false;
  /** Their reasons, by index. */
  private readonly finishedChoices = new Map<number, string>();
  /** Only usage that comes with or after the finish is a total. */
  private usage: WireUsage | undefined;
  private runningUsage: WireUsage | undefined;
  private paused = false;
  private stopTimer: (() => void) | undefined;

  constructor(attempt: Attempt, options: StreamOptions) {
    super(attempt, (body) => {
      const chunks = options.readWhole(body);
      commit(attempt);
      options.sink.write(chunks);
    });
    this.options = options;
    this.framer = options.framing((data, event) => this.onEvent(data, event), MAX_REPLY_BYTES);
    this.intake = new StreamIntake(attempt.cancellation.account, {
      read: (bytes) => {
        if (this.settled) return;
        attempt.heardAt = attempt.clock.now();
        this.feed(bytes);
      },
      hold: (isHeld) => (isHeld ? this.exchange?.pause() : this.paused || this.exchange?.resume()),
    });
  }

  override send(request: WireRequest): Promise<void> {
    const operators = this.attempt.target.provider.firstTokenTimeoutMs ?? Infinity;
    const ms = Math.min(operators, this.attempt.firstTokenTimeoutMs ?? Infinity);
    const sent = super.send(request);
    if (ms < Infinity && !this.settled) {
      const details = { operatorTimeout: ms === operators };
      this.setTimer(ms, () => this.fail(new Failure('timeout', `no first token within ${ms} ms`, details)));
    }
    return sent;
  }

  override onHeaders(status: number, headers: ResponseHeaders): void {
    super.onHeaders(status, headers);
    this.streaming = status < 300 && !String(headers['content-type']).startsWith('application/json');
  }

  override onData(bytes: Buffer): void {
    if (this.settled) return;
    if (this.streaming) this.intake.add(bytes);
    else super.onData(bytes);
  }

  override onEnd(): void {
    if (!this.streaming) {
      super.onEnd();
      return;
    }
    const waiting = this.intake.readInTurn();
    if (waiting) void waiting.then(() => this.endBody());
    else this.endBody();
  }

  private endBody(): void {
    if (!this.settled && this.finished) this.feed(undefined);
    this.stopTimer?.();
    if (this.settled) return;
    this.fail(badResponse(`the stream closed before ${this.sawContent ? 'the answer was complete' : 'any content'}`));
  }

  override onError(error: Error): void {
    this.intake.readNow();
    this.stopTimer?.();
    super.onError(error);
  }

  /** Once the answer is whole, nothing that goes wrong afterwards can spoil it. */
  protected override fail(failure: Failure): void {
    if (!this.finished) super.fail(failure);
    else if (!this.settled) {
      this.complete();
      this.exchange?.abort();
    }
  }

  protected override inspect(body: Json): void {
    this.options.readWhole(body);
  }

  protected override settle(): boolean {
    this.stopTimer?.();
    if (!this.usage) this.attempt.runningUsage = readUsage(this.runningUsage, this.last?.service_tier);
    return super.settle();
  }

  private get finished(): boolean {
    return this.finishedChoices.size >= this.options.choices;
  }

  /** Without bytes, the body has ended. */
  private feed(bytes: Buffer | undefined): void {
    try {
      this.memory.receiveStreamed(bytes?.length ?? 0);
      if (bytes) this.framer.feed(bytes);
      else this.framer.finish();
      if (!this.options.decoder.ended) this.flush();
      else if (this.finished || this.sawContent) this.end();
      else throw badResponse('the stream ended before any content');
    } catch (error) {
      if (error instanceof BilledFailure && error.usage) this.usage = error.usage;
      this.flush();
      this.failToRead(error);
    }
  }

  private onEvent(data: string, event: string | undefined): void {
    const { decoder } = this.options;
    if (decoder.ended || data === '') return;
    const redacted = redactAnswer(data, this.attempt.target.provider);
    for (const chunk of decoder.decode(redacted, event)) this.accept(chunk);
    if (!this.options.relaysEvents) return;
    this.held.push({ text: '', completion: {}, native: { name: event, data: redacted } });
    // These may hold content that we do not know, so none is dropped.
    if (!this.sawContent && this.held.length > MAX_HELD_CHUNKS) this.onFirstContent();
  }

  private accept(chunk: Chunk): void {
    const { completion } = chunk;
    const { choices, usage } = completion;
    if (choices?.length) {
      for (const { index, delta, finish_reason } of choices) {
        if (!this.sawContent && isContent(delta)) this.onFirstContent();
        if (delta) this.attempt.outputBytes += writtenBytes(delta);
        if (delta) this.memory.keep(keptOf(delta, this.options.sink.keepsText));
        if (finish_reason) this.onFinish(index ?? 0, finish_reason);
      }
      this.last = completion;
      const hasRoom = this.sawContent || this.finished || this.held.length < MAX_HELD_CHUNKS;
      if (hasRoom && !this.options.relaysEvents)
        this.held.push(usage ? chunkOf({ ...completion, usage: undefined }) : chunk);
    }
    if (usage && this.finished) this.usage = usage;
    else if (usage) this.runningUsage = usage;
  }

  private onFirstContent(): void {
    this.sawContent = true;
    if (!this.finished) this.watchIdleness(this.attempt.target.provider.idleTimeoutMs);
  }

  private onFinish(index: number, reason: string): void {
    if (this.finished) return;
    // Some servers repeat a choice's finish reason, so each counts once.
    if (this.finishedChoices.set(index, reason).size < this.options.choices) return;
    this.setTimer(USAGE_WAIT_MS, () => {
      this.intake.readNow();
      this.fail(new Failure('timeout', 'no usage followed the answer'));
    });
  }

  private watchIdleness(ms: number): void {
    const { clock, target } = this.attempt;
    const limit = target.provider.idleTimeoutMs;
    this.setTimer(ms, () => {
      const silence = this.paused || this.intake.isWaiting ? 0 : clock.now() - this.attempt.heardAt;
      if (silence < limit) this.watchIdleness(limit - silence);
      else this.fail(new Failure('timeout', `the stream was silent for ${limit} ms`, { operatorTimeout: true }));
    });
  }

  private flush(): void {
    if (this.held.length === 0 || !(this.sawContent || this.finished)) return;
    const chunks = this.held;
    this.held = [];
    this.memory.passOn();
    commit(this.attempt);
    if (this.write(chunks) || this.paused || this.finished) return;
    this.paused = true;
    this.exchange?.pause();
    this.options.sink.onDrain(() => {
      this.paused = false;
      this.attempt.heardAt = this.attempt.clock.now();
      if (!this.intake.isWaiting) this.exchange?.resume();
    });
  }

  /** A sink that throws has lost part of the answer, so the call fails even if the provider has finished. */
  private write(chunks: readonly Chunk[]): boolean {
    try {
      return this.options.sink.write(chunks);
    } catch (error) {
      this.finishedChoices.clear();
      this.failToRead(error);
      return true;
    }
  }

  /** The provider marked the end of its stream. */
  private end(): void {
    if (this.finishedChoices.size === 0 && this.last && !this.options.relaysEvents) {
      this.held.push(chunkLike(this.last, [{ index: 0, delta: {}, finish_reason: 'stop' }]));
    }
    this.usage ??= this.runningUsage;
    this.complete();
    // Reading to the end of the body lets the connection be used again, unless the provider holds it open.
    this.exchange?.resume();
    this.setTimer(USAGE_WAIT_MS, () => this.exchange?.abort());
  }

  private complete(): void {
    this.flush();
    if (this.finished) this.options.sink.onEnd?.([...this.finishedChoices.values()]);
    this.attempt.usage = readUsage(this.usage, this.last?.service_tier);
    this.succeed();
  }

  private setTimer(ms: number, action: () => void): void {
    this.stopTimer?.();
    this.stopTimer = this.attempt.clock.after(ms, action);
  }
}

function commit(attempt: Attempt): void {
  if (attempt.committedAt !== undefined) return;
  attempt.committedAt = attempt.clock.now();
  attempt.cancellation.lane?.claim();
}

const bytesOf = (text: unknown) => (typeof text === 'string' ? Buffer.byteLength(text) : 0);

function writtenBytes({ content, reasoning_content, reasoning, refusal, tool_calls }: Message): number {
  let bytes = bytesOf(content) + bytesOf(reasoning_content ?? reasoning) + bytesOf(refusal);
  if (Array.isArray(tool_calls)) for (const call of tool_calls) bytes += bytesOf(call?.function?.arguments);
  return bytes;
}

function isContent(delta: Message | undefined): boolean {
  for (const member in delta) {
    const value = delta[member];
    if (member !== 'role' && value && !(Array.isArray(value) && value.length === 0)) return true;
  }
  return false;
}
