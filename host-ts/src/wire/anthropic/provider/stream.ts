import type {
  ContentBlock,
  RawContentBlockDelta,
  RawMessageDeltaEvent,
  RawMessageStreamEvent,
  Usage,
} from '@anthropic-ai/sdk/resources/messages';
import type { ErrorResponse } from '@anthropic-ai/sdk/resources/shared';
import { Json } from '../../../base/json/json.ts';
import type { StreamDecoder } from '../../adapter.ts';
import { Unfencer } from '../../chat/code-fence.ts';
import { type Chunk, chunkLike, chunkOf, completionHead, type Message } from '../../chat/reply.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { badResponse, failureOfError } from '../../provider/read-failure.ts';
import type { FirstCall } from '../../provider/turn-names.ts';
import { convertUsage, finishReasonOf, specialTier, withTotals } from '../stop-reason-and-usage.ts';
import { wantsAnyJson } from './output-format.ts';
import { isThought, rememberThoughts, type Thought } from './thinking-blocks.ts';

interface Call extends FirstCall {
  /** Among the tool calls, whereas events count every block. */
  index: number;
  /** The arguments that the block began with, until pieces replace them. */
  unsent: string;
}

class Decoder implements StreamDecoder {
  ended = false;
  private finished = false;
  private readonly head = completionHead('');
  private usage: Partial<Usage> = {};
  private readonly calls = new Map<number, Call>();
  private readonly thoughts = new Map<number, Thought>();
  private readonly unfencer: Unfencer | undefined;
  private readonly request: ChatRequest;

  constructor(request: ChatRequest) {
    this.request = request;
    this.unfencer = wantsAnyJson(request) ? new Unfencer() : undefined;
  }

  decode(data: string, name: string | undefined): Chunk[] {
    const event = JSON.parse(data) as RawMessageStreamEvent | ErrorResponse;
    if (name === 'error' || 'error' in event) throw failureOfError('error' in event ? event.error : event);
    switch (event.type) {
      case 'message_start':
        this.head.model = event.message.model;
        this.usage = { ...event.message.usage };
        // The input is booked by these figures if the stream is cut.
        return [
          ...this.chunks({ role: 'assistant', content: '' }),
          { text: '', completion: { choices: [], usage: convertUsage(this.usage) } },
        ];
      case 'content_block_start':
        return this.startBlock(event.index, event.content_block, data);
      case 'content_block_delta':
        return this.extendBlock(event.index, event.delta);
      case 'content_block_stop': {
        const call = this.calls.get(event.index);
        return call ? this.argumentChunks(call, call.unsent) : [];
      }
      case 'message_delta':
        return this.finish(event);
      case 'message_stop':
        if (!this.finished) throw badResponse('the stream ended with no stop reason');
        this.ended = true;
        return [];
      default:
        return [];
    }
  }

  private startBlock(position: number, block: ContentBlock, data: string): Chunk[] {
    if (block.type === 'text') return this.textChunks(block.text);
    if (isThought(block)) this.thoughts.set(position, block);
    if (block.type === 'thinking' && block.thinking) return this.chunks({ reasoning_content: block.thinking });
    if (block.type !== 'tool_use') return [];
    const { id, name } = block;
    const index = this.calls.size;
    const unsent = Json.parse(data).get('content_block')?.get('input')?.orAbsent()?.text() ?? '{}';
    this.calls.set(position, { id, function: { name }, index, unsent });
    return this.chunks({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
  }

  private extendBlock(position: number, delta: RawContentBlockDelta): Chunk[] {
    if (delta.type === 'text_delta') return this.textChunks(delta.text);
    const call = this.calls.get(position);
    if (call && delta.type === 'input_json_delta') return this.argumentChunks(call, delta.partial_json);
    const thought = this.thoughts.get(position);
    if (thought?.type !== 'thinking') return [];
    if (delta.type === 'signature_delta') thought.signature = delta.signature;
    if (delta.type !== 'thinking_delta') return [];
    thought.thinking += delta.thinking;
    return this.chunks({ reasoning_content: delta.thinking });
  }

  private finish({ delta, usage }: RawMessageDeltaEvent): Chunk[] {
    this.usage = withTotals(this.usage, usage);
    const totals = chunkOf({ choices: [], usage: convertUsage(this.usage) });
    if (this.finished || !delta.stop_reason) return [totals];
    const finish_reason = finishReasonOf(delta.stop_reason, this.calls.size > 0);
    this.finished = true;
    const content = this.unfencer?.end();
    const thoughts = [...this.thoughts.values()];
    rememberThoughts(this.request, [...this.calls.values()][0], thoughts);
    const last = chunkLike(this.head, [{ index: 0, delta: {}, finish_reason }]).completion;
    return [
      ...(content ? this.chunks({ content }) : []),
      // Once and whole, since some clients replace a member that they do not know and others append to it.
      ...(thoughts.length > 0 ? this.chunks({ thinking_blocks: thoughts }) : []),
      chunkOf({ ...last, service_tier: specialTier(this.usage) }),
      totals,
    ];
  }

  private textChunks(text: string): Chunk[] {
    const content = this.unfencer?.push(text) ?? text;
    return content ? this.chunks({ content }) : [];
  }

  private argumentChunks(call: Call, piece: string): Chunk[] {
    if (!piece) return [];
    call.unsent = '';
    return this.chunks({ tool_calls: [{ index: call.index, function: { arguments: piece } }] });
  }

  private chunks(delta: Message): Chunk[] {
    return [chunkLike(this.head, [{ index: 0, delta, finish_reason: null }])];
  }
}

export function decoder(request: ChatRequest): StreamDecoder {
  return new Decoder(request);
}
