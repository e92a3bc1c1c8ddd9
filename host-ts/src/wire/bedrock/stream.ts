import type {
  ContentBlockDeltaEvent,
  ContentBlockStartEvent,
  ConverseStreamMetadataEvent,
  ReasoningContentBlockDelta,
  StopReason,
} from '@aws-sdk/client-bedrock-runtime';
import type { StreamDecoder } from '../adapter.ts';
import { wantsAnyJson } from '../anthropic/provider/output-format.ts';
import { rememberThoughts, type Thought } from '../anthropic/provider/thinking-blocks.ts';
import { Unfencer } from '../chat/code-fence.ts';
import { type Chunk, type Completion, chunkLike, completionHead, type Message } from '../chat/reply.ts';
import type { ChatRequest } from '../chat/request.ts';
import { badResponse, failureOfError } from '../provider/read-failure.ts';
import type { FirstCall } from '../provider/turn-names.ts';
import { convertUsage, finishReasonOf, isMalformed, redactedThought } from './ending.ts';
import type { Family } from './families.ts';
import type { Parsed } from './format-types.ts';

/** The statuses that these exceptions have outside a stream. Any other is the service's own fault. */
const STATUS_OF_EXCEPTION = new Map([
  ['validationException', 400],
  ['modelTimeoutException', 408],
  ['throttlingException', 429],
]);

interface Call extends FirstCall {
  /** Among the tool calls, whereas events count every block. */
  index: number;
  hasArguments: boolean;
}

export class ConverseDecoder implements StreamDecoder {
  ended = false;
  private readonly head: Completion;
  private readonly request: ChatRequest;
  private readonly family: Family;
  private readonly unfencer: Unfencer | undefined;
  private readonly calls = new Map<number | undefined, Call>();
  private readonly thoughts = new Map<number | undefined, Thought>();
  private systemCalls = 0;
  private stopReason: StopReason | undefined;

  constructor(request: ChatRequest, model: string, family: Family) {
    this.head = completionHead(model);
    this.request = request;
    this.family = family;
    this.unfencer = wantsAnyJson(request) ? new Unfencer() : undefined;
  }

  decode(data: string, name = ''): Chunk[] {
    const event = JSON.parse(data);
    switch (name) {
      case 'contentBlockDelta':
        return this.extendBlock(event);
      case 'messageStart':
        return this.chunks({ role: 'assistant', content: '' });
      case 'contentBlockStart':
        return this.startBlock(event);
      case 'contentBlockStop': {
        const call = this.calls.get(event.contentBlockIndex);
        return call && !call.hasArguments ? this.argumentChunks(call, '{}') : [];
      }
      case 'messageStop':
        this.stopReason = event.stopReason;
        // Such an answer fails with its usage, which is still to come.
        return isMalformed(this.stopReason) ? [] : this.finish();
      case 'metadata':
        return this.end(event);
      default:
        if (!name.endsWith('Exception')) return [];
        throw failureOfError({ code: STATUS_OF_EXCEPTION.get(name), message: event.message ?? event.Message ?? name });
    }
  }

  private startBlock({ contentBlockIndex, start }: ContentBlockStartEvent): Chunk[] {
    if (start?.image) throw badResponse('the model streamed an image, which only a whole reply carries');
    if (!start?.toolUse) return [];
    const { toolUseId: id, name, type } = start.toolUse;
    if (type === 'server_tool_use') {
      this.systemCalls++;
      return [];
    }
    const index = this.calls.size;
    this.calls.set(contentBlockIndex, { id, function: { name }, index, hasArguments: false });
    return this.chunks({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
  }

  private extendBlock({ contentBlockIndex, delta }: Parsed<ContentBlockDeltaEvent>): Chunk[] {
    if (delta?.reasoningContent) return this.think(contentBlockIndex, delta.reasoningContent);
    const call = delta?.toolUse && this.calls.get(contentBlockIndex);
    if (call) return this.argumentChunks(call, delta.toolUse.input);
    const content = delta?.text && (this.unfencer?.push(delta.text) ?? delta.text);
    return content ? this.chunks({ content }) : [];
  }

  private think(position: number | undefined, delta: Parsed<ReasoningContentBlockDelta>): Chunk[] {
    const { text = '', signature = '', redactedContent } = delta;
    if (this.family.isClaude) {
      const thought = this.thoughts.get(position) ?? { type: 'thinking', thinking: '', signature: '' };
      if (thought.type === 'thinking') {
        thought.thinking += text;
        thought.signature += signature;
      }
      this.thoughts.set(position, redactedContent ? redactedThought(redactedContent) : thought);
    }
    return text ? this.chunks({ reasoning_content: text }) : [];
  }

  private finish(): Chunk[] {
    const finish_reason = finishReasonOf(this.stopReason, this.calls.size > 0);
    const content = this.unfencer?.end();
    const thoughts = [...this.thoughts.values()].filter((thought) => thought.type !== 'thinking' || thought.signature);
    rememberThoughts(this.request, [...this.calls.values()][0], thoughts);
    return [
      ...(content ? this.chunks({ content }) : []),
      ...(thoughts.length > 0 ? this.chunks({ thinking_blocks: thoughts }) : []),
      chunkLike(this.head, [{ index: 0, delta: {}, finish_reason }]),
    ];
  }

  private end(metadata: ConverseStreamMetadataEvent): Chunk[] {
    const usage = convertUsage(metadata, this.systemCalls);
    // It throws for an answer that did not end well.
    finishReasonOf(this.stopReason, false, usage);
    this.ended = true;
    return [{ text: '', completion: { choices: [], usage } }];
  }

  private argumentChunks(call: Call, piece: string | undefined): Chunk[] {
    if (!piece) return [];
    call.hasArguments = true;
    return this.chunks({ tool_calls: [{ index: call.index, function: { arguments: piece } }] });
  }

  private chunks(delta: Message): Chunk[] {
    return [chunkLike(this.head, [{ index: 0, delta, finish_reason: null }])];
  }
}
