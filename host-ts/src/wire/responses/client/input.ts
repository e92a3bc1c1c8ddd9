/** Input items as chat messages, each of which carries the items that it was made from. */

import { invalidRequest } from '../../../base/errors.ts';
import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { type MadeCall, type MadeMessage, MessageList } from '../../chat/message-list.ts';
import { Fields } from '../../client/fields.ts';
import type { ConversationState } from '../../conversation-state.ts';
import { type Attachment, isOurId, isOurReasoning, type OwnItems } from '../own-request.ts';
import { builtInName, calledName, FUNCTION, KIND_OF_CALL, TOOL_SEARCH, type ToolKind } from '../tool-kinds.ts';
import { type ChatPart, Content, chatContent } from './content.ts';
import { ITEMS, PARTS } from './editable-items.ts';
import { contentOf, roleOf, typeOf } from './item-content.ts';
import { lossAt } from './left-out.ts';
import { recallItem } from './recent-items.ts';
import { unpackSignatures } from './signatures.ts';
import type { Tools } from './tools.ts';

/** The neighbouring items of one answer, which are one message. */
class Answer {
  readonly items: Json[] = [];
  readonly content = new Content();
  private readonly calls: MadeCall[] = [];
  private reasoning = '';
  private signatures: Json | undefined;

  addReasoning(item: Fields): void {
    const content = item.list('content');
    for (const part of content.length > 0 ? content : item.list('summary')) this.reasoning += part.string('text') ?? '';
    this.signatures = unpackSignatures(item) ?? this.signatures;
  }

  addCall(item: Fields, kind: ToolKind, { declared }: Tools): void {
    const id = item.requireString('call_id');
    const name = kind.definition
      ? builtInName(kind)
      : calledName(item.requireString('name'), item.string('namespace'), declared);
    const payload = item.require(kind.payload, kind.definition ? undefined : 'string');
    // A function's arguments are a string already, and need not be decoded.
    const args = kind === FUNCTION && !payload.is('') ? payload : kind.toArguments(payload);
    this.calls.push({ id, name, arguments: args, extra_content: undefined });
  }

  message(): MadeMessage | undefined {
    const { content, calls, signatures } = this;
    if (content.parts.length === 0 && content.lost.length === 0 && calls.length === 0) return undefined;
    const signed = signatures?.get('calls')?.members();
    if (signed) for (const call of calls) call.extra_content = signed.get(call.id);
    return {
      role: 'assistant',
      content: content.parts.length > 0 ? chatContent(content.parts) : null,
      reasoning_content: this.reasoning || undefined,
      thinking_blocks: signatures?.get('thinking_blocks'),
      extra_content: signatures?.get('extra_content'),
      tool_calls: calls,
    };
  }
}

const lossesOf = ({ lost }: Content) => (lost[0] === undefined ? undefined : [lossAt(lost[0])]);

export class Conversation {
  readonly messages: Json[] = [];
  readonly items: Json[] = [];
  readonly reasoningIds: string[] = [];
  /** Of the reasoning items that do not bring their content. */
  readonly bareIds: string[] = [];
  readonly instructions: Json | undefined;
  hasForeignItems = false;
  private readonly tools: Tools;
  private readonly list = new MessageList();
  /** By their places in the list. */
  private readonly attachments = new Map<number, Attachment>();
  private answer: Answer | undefined;
  /** A tool message holds only text, so the media of a run of results follow it as the user's. */
  private attached: { content: Content; attachment: Attachment } | undefined;
  private toolItems: Json[] | undefined;

  constructor(instructions: Json | undefined, input: Json | undefined, tools: Tools, state: ConversationState) {
    this.tools = tools;
    if (instructions && !instructions.is('')) this.messages.push(toJson({ role: 'system', content: instructions }));
    this.instructions = this.messages[0];
    if (input?.type === 'string') this.messages.push(toJson({ role: 'user', content: input }));
    else if (input && input.type !== 'array') throw invalidRequest('input', 'must be a string or a list of items');
    const referenced = new Set<string>();
    let index = 0;
    for (const source of input?.items() ?? []) {
      const item = new Fields(source, 'input', '', index++);
      const type = typeOf(item);
      if (type === 'item_reference') this.add(recallItem(state, item, referenced));
      else this.add(item, type);
    }
    this.hasForeignItems ||= referenced.size > 0;
    this.close();
    const converted = this.list.finish();
    for (const [at, attachment] of this.attachments) attachment.message = converted[at];
    this.messages = this.messages.concat(converted);
    if (this.messages.length === 0 && this.items.length > 0)
      throw invalidRequest('input/0/type', 'begins an input that holds no message');
  }

  private add(item: Fields, type = typeOf(item)): void {
    const role = roleOf(item, type);
    const id = item.get('id')?.string();
    this.items.push(item.source);
    this.hasForeignItems ||= isOurId(id) || (role === 'reasoning' && isOurReasoning(item.source));
    if (role === 'tools' || type === TOOL_SEARCH.output) this.tools.addLater(item, role !== 'tools');
    const content = contentOf(item, type, role);
    if (role === 'tools') {
      this.toolItems ??= [];
      this.toolItems.push(item.source);
    } else if (role === 'result') this.addResult(item, type, content);
    else if (role === 'note') {
      this.close();
      this.list.addAttachment(chatContent(content.parts), this.own(ITEMS, [item.source]), lossesOf(content));
    } else if (role === 'message' && item.string('role') !== 'assistant') this.addTurn(item, type, content);
    else {
      const answer = this.openAnswer();
      answer.items.push(item.source);
      for (const part of content.parts) answer.content.parts.push(part);
      answer.content.lost.push(...content.lost.slice(0, 1));
      if (role === 'call') answer.addCall(item, KIND_OF_CALL.get(type) as ToolKind, this.tools);
      if (role === 'reasoning') answer.addReasoning(item);
      if (role === 'reasoning' && id && !isOurId(id)) {
        this.reasoningIds.push(id);
        if (!item.get('encrypted_content')?.stringBytes() && item.get('content')?.isEmpty !== false)
          this.bareIds.push(id);
      }
    }
  }

  private addTurn(item: Fields, type: string, content: Content): void {
    // What one of Codex's agents tells another names its sender in its own text.
    const role = type === 'agent_message' ? 'user' : item.requireString('role');
    if (role !== 'user' && role !== 'system' && role !== 'developer') {
      throw item.fault('role', 'must be user, assistant, system or developer');
    }
    this.close();
    const given = item.require('content');
    const blocks = given.type === 'string' ? [toJson({ type: 'input_text', text: given })] : given.items();
    // Few compatible servers know "developer", and OpenAI reads "system" as that.
    const message: MadeMessage = { role: role === 'user' ? role : 'system', content: chatContent(content.parts) };
    this.list.add(message, this.own(PARTS, blocks, item.source), lossesOf(content));
  }

  private addResult(item: Fields, type: string, content: Content): void {
    this.closeAnswer();
    const texts: ChatPart[] = content.parts.filter(({ type }) => type === 'text');
    let attachment: Attachment | undefined;
    if (texts.length < content.parts.length) {
      this.attached ??= { content: new Content(), attachment: { results: 0 } };
      for (const part of content.parts) if (part.type !== 'text') this.attached.content.parts.push(part);
      attachment = this.attached.attachment;
      attachment.results++;
    }
    // The SDK's type for a local shell's output names its call by `id`.
    const isById = type === 'local_shell_call_output' && !item.get('call_id');
    const tool_call_id = item.requireString(isById ? 'id' : 'call_id');
    const own = this.own(ITEMS, [item.source], undefined, attachment);
    this.list.add({ role: 'tool', tool_call_id, content: chatContent(texts) }, own, lossesOf(content));
  }

  /** For the next message. */
  private own(format: OwnItems['format'], blocks: Json[], turn?: Json, attachment?: Attachment): OwnItems {
    const { toolItems } = this;
    this.toolItems = undefined;
    return { format, blocks, toolItems, turn, attachment };
  }

  private openAnswer(): Answer {
    if (!this.answer) this.close();
    this.answer ??= new Answer();
    return this.answer;
  }

  private closeAnswer(): void {
    const { answer } = this;
    const message = answer?.message();
    if (answer && message) this.list.add(message, this.own(ITEMS, answer.items), lossesOf(answer.content));
    this.answer = undefined;
  }

  private close(): void {
    this.closeAnswer();
    if (!this.attached) return;
    const { content, attachment } = this.attached;
    this.attachments.set(this.list.length, attachment);
    this.list.addAttachment(content.parts);
    this.attached = undefined;
  }
}
