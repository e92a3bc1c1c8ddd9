/** An answer as a sequence of blocks, which is how every client protocol but Chat Completions tells it. */

import { Failure } from '../../base/errors.ts';
import { type Chunk, type Completion, type Message, type ToolCall, textOf, toolCallsOf } from '../chat/reply.ts';

const hasMedia = ({ audio, images }: Message) => Boolean(audio) || (Array.isArray(images) && images.length > 0);

export interface Block {
  type: 'reasoning' | 'text' | 'refusal' | 'tool';
  /** All of it so far; for a tool, its arguments. */
  text: string;
  /** What has not been given in a delta yet. */
  unsent: string;
  /** A tool call's first piece, with its id and name. */
  call?: ToolCall;
  /** A text's links to its sources, with positions in this block. */
  citations?: Citation[];
}

export interface Citation {
  type: 'url_citation';
  url: string;
  title: string;
  start_index: number;
  end_index: number;
}

/** A block stops before the next one starts. */
export interface BlockEvent {
  step: 'start' | 'delta' | 'stop';
  index: number;
  block: Block;
  /** For a delta. */
  piece: string;
}

/** Puts the first choice of a stream in order. The pieces of parallel tool calls may come interleaved, and then wait. */
export class BlockStream {
  readonly blocks: Block[] = [];
  /** The latest chunk, for its id and model. */
  last: Completion = {};
  finishReason: string | undefined;
  private readonly calls = new Map<number, Block>();
  private open = -1;

  push(chunks: readonly Chunk[]): BlockEvent[] {
    for (const { completion } of chunks) {
      const choice = completion.choices?.find(({ index }) => !index);
      if (!choice) continue;
      const delta = choice.delta ?? {};
      if (hasMedia(delta))
        throw new Failure(
          'bad_response',
          'the model answered with images or audio, which only its own protocol and /v1/chat/completions carry',
        );
      this.last = completion;
      this.finishReason = choice.finish_reason ?? this.finishReason;
      this.addText('reasoning', delta.reasoning_content || delta.reasoning);
      this.addText('text', textOf(delta));
      if (Array.isArray(delta.annotations)) for (const each of delta.annotations) this.addCitation(each?.url_citation);
      this.addText('refusal', delta.refusal);
      for (const call of toolCallsOf(delta)) this.addCall(call);
    }
    return this.advance(false);
  }

  end(): BlockEvent[] {
    return this.advance(true);
  }

  private addText(type: Block['type'], piece: unknown): void {
    if (typeof piece !== 'string' || piece === '') return;
    if (this.blocks.at(-1)?.type !== type) this.blocks.push({ type, text: '', unsent: '' });
    this.extend(this.blocks.at(-1) as Block, piece);
  }

  /** Its positions count from the start of the whole answer. */
  private addCitation(link: Partial<Citation> | undefined): void {
    const texts = this.blocks.filter(({ type }) => type === 'text');
    const block = texts.pop();
    if (!block || !link?.url) return;
    const offset = texts.reduce((sum, { text }) => sum + text.length, 0);
    const [start_index, end_index] = [link.start_index, link.end_index].map((at = 0) => Math.max(0, at - offset)) as [
      number,
      number,
    ];
    block.citations ??= [];
    block.citations.push({ type: 'url_citation', url: link.url, title: link.title ?? '', start_index, end_index });
  }

  private addCall(call: ToolCall): void {
    let block = this.calls.get(call.index ?? 0);
    if (!block) {
      block = { type: 'tool', text: '', unsent: '', call };
      this.calls.set(call.index ?? 0, block);
      this.blocks.push(block);
    }
    this.extend(block, call.function?.arguments ?? '');
  }

  private extend(block: Block, piece: string): void {
    block.text += piece;
    block.unsent += piece;
  }

  private advance(isOver: boolean): BlockEvent[] {
    const events: BlockEvent[] = [];
    for (;;) {
      const index = this.open;
      const block = this.blocks[index];
      const next = this.blocks[index + 1];
      if (block) {
        const piece = block.unsent;
        block.unsent = '';
        if (piece) events.push({ step: 'delta', index, block, piece });
        // Only the end of the answer proves that no more of a tool's arguments will come.
        if (!isOver && (!next || block.type === 'tool')) return events;
        events.push({ step: 'stop', index, block, piece: '' });
      } else if (!next) return events;
      this.open++;
      if (!next) return events;
      events.push({ step: 'start', index: this.open, block: next, piece: '' });
    }
  }
}
