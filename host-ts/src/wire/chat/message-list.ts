/** The messages that a client's conversation is converted to. */

import { Fragment } from '../../base/json/copy.ts';
import type { Json } from '../../base/json/json.ts';
import { ListWriter } from '../../base/json/write.ts';
import { type Carried, ConvertedMessage, carriedBy } from './converted-message.ts';
import type { Loss } from './native-request.ts';
import { NO_CALLS, type Outline } from './outline.ts';
import type { OwnBlocks } from './own-blocks.ts';

/** A call of a function. */
export interface MadeCall {
  id: string;
  name: string;
  arguments: unknown;
  extra_content?: Json;
}

/** A message as a converter makes it, before it is written. */
export interface MadeMessage {
  role: keyof typeof OPENINGS;
  tool_call_id?: string;
  content: unknown;
  reasoning_content?: string;
  thinking_blocks?: unknown;
  extra_content?: Json;
  tool_calls?: readonly MadeCall[];
}

const opening = (role: string) => new Fragment(`{"role":"${role}"`);
const key = (name: string) => new Fragment(`,"${name}":`);

const OPENINGS = {
  system: opening('system'),
  user: opening('user'),
  assistant: opening('assistant'),
  tool: opening('tool'),
};
const CALL_ID = key('tool_call_id');
const CONTENT = key('content');
const REASONING = key('reasoning_content');
const THINKING = key('thinking_blocks');
const EXTRA = key('extra_content');
const FIRST_CALL = new Fragment(',"tool_calls":[{"id":');
const NEXT_CALL = new Fragment('},{"id":');
const NAME = new Fragment(',"type":"function","function":{"name":');
const ARGUMENTS = key('arguments');
const END_OF_CALLS = new Fragment('}]');
const END = new Fragment('}');

/** Each message is written as it comes, so that what was read of it is garbage at once. */
export class MessageList {
  private readonly out = new ListWriter();
  private readonly messages: ConvertedMessage[] = [];

  get length(): number {
    return this.messages.length;
  }

  add(
    message: MadeMessage,
    own?: OwnBlocks,
    losses?: Carried['losses'],
    documentBytes?: number,
    isAttachment = false,
  ): void {
    this.write(message);
    const carried = { isAttachment, documentBytes, losses, own, first: undefined, outline: outlineOfMade(message) };
    this.messages.push(new ConvertedMessage(this.out.endItem(), carried));
  }

  private write(message: MadeMessage): void {
    const { out } = this;
    const { role, tool_call_id, content, reasoning_content, thinking_blocks, extra_content, tool_calls } = message;
    out.fragment(OPENINGS[role]);
    out.after(CALL_ID, tool_call_id);
    out.after(CONTENT, content);
    out.after(REASONING, reasoning_content);
    out.after(THINKING, thinking_blocks);
    out.after(EXTRA, extra_content);
    if (tool_calls?.length) this.addCalls(tool_calls);
    out.fragment(END);
  }

  /** For the message that was added last. */
  addLoss(loss: Loss): void {
    const last = this.messages.pop() as ConvertedMessage;
    this.messages.push(new ConvertedMessage(last, { ...carriedBy(last), losses: [...(last.losses ?? []), loss] }));
  }

  /** A user message that the user did not write. */
  addAttachment(content: unknown, own?: OwnBlocks, losses?: Carried['losses']): void {
    this.add({ role: 'user', content }, own, losses, undefined, true);
  }

  private addCalls(calls: readonly MadeCall[]): void {
    const { out } = this;
    let opening = FIRST_CALL;
    for (const call of calls) {
      out.after(opening, call.id);
      out.after(NAME, call.name);
      out.after(ARGUMENTS, call.arguments);
      out.fragment(END);
      out.after(EXTRA, call.extra_content);
      opening = NEXT_CALL;
    }
    out.fragment(END_OF_CALLS);
  }

  finish(): Json[] {
    this.out.finish(this.messages);
    return this.messages;
  }
}

const outlineOfCall = ({ id, name }: MadeCall) => ({ id, name });

/** What `readOutline` would find in the written message, for a small part of the cost. */
function outlineOfMade(message: MadeMessage): Outline {
  const { role, content, tool_call_id, tool_calls } = message;
  let hasExtras = (message.reasoning_content ?? message.thinking_blocks ?? message.extra_content) !== undefined;
  let calls = NO_CALLS;
  if (tool_calls?.length) {
    calls = tool_calls.map(outlineOfCall);
    for (const call of tool_calls) hasExtras ||= call.extra_content !== undefined;
  }
  return { role, calls, answers: tool_call_id, hasExtras, hasParts: Array.isArray(content) };
}
