/** `system` and `messages` as internal messages, each of which remembers the blocks that it was made from. */

import type { Json } from '../../../base/json/json.ts';
import { Quoted } from '../../../base/json/write.ts';
import type { Carried } from '../../chat/converted-message.ts';
import { type MadeCall, type MadeMessage, MessageList } from '../../chat/message-list.ts';
import type { OwnBlocks } from '../../chat/own-blocks.ts';
import { Fields } from '../../client/fields.ts';
import { TOOL_ID } from '../format-types.ts';
import { isBillingHeader, UNSIGNED } from '../own-turns.ts';
import { blocksOf, CALL_MEMBERS, Content, listedBlocks, TOOL_FAILED } from './content.ts';
import { ANTHROPIC_BLOCKS } from './editable-blocks.ts';
import { beyond, known, lossAt } from './left-out.ts';

const TURN_MEMBERS = known('role', 'content', 'output_config');
const RESULT_MEMBERS = known('tool_use_id', 'content', 'is_error');

/** For a message that was made from all of a turn. Its blocks are listed when they are asked for, which is seldom. */
class WholeTurn implements OwnBlocks {
  readonly format = ANTHROPIC_BLOCKS;
  readonly turn: Json;
  private listed: Json[] | undefined;

  constructor(turn: Fields) {
    this.turn = turn.source;
  }

  get blocks(): Json[] {
    this.listed ??= listedBlocks(this.turn.get('content'));
    return this.listed;
  }
}

function partOf(turn: Fields | undefined, blocks: Fields[], run?: OwnBlocks['run']): OwnBlocks {
  return { format: ANTHROPIC_BLOCKS, blocks: blocks.map(({ source }) => source), turn: turn?.source, run };
}

const lossesAt = (place: string | undefined) => (place ? [lossAt(place)] : undefined);

const isResult = (block: Fields) => block.get('type', 'string')?.is('tool_result');

export class Conversation {
  readonly messages: Json[];
  private readonly list = new MessageList();
  hasForeignTurns = false;
  hasRefusedBlocks = false;
  private readonly ids = new Set<string>();
  readonly leftOut: string[] = [];
  /** What the latest turn that sets an effort asks for. */
  effort: Json | undefined;

  constructor(body: Fields) {
    const turns = body.get('messages', 'array')?.items() ?? [];
    const instructions = blocksOf(body, 'system');
    const hasHeader = instructions[0] !== undefined && isBillingHeader(instructions[0].source);
    if (hasHeader) this.leftOut.push('system/0');
    const said = hasHeader ? instructions.slice(1) : instructions;
    if (said.length > 0) this.addPlain('system', said, partOf(undefined, instructions));
    let last: Fields | undefined;
    for (let index = 0; index < turns.length; index++) {
      last = new Fields(turns[index] as Json, body, 'messages', index);
      this.addTurn(last);
    }
    if (last?.string('role') === 'assistant') this.loseOfTurn(last.place, `${last.place}, an answer to be continued`);
    this.messages = this.list.finish();
  }

  private addTurn(turn: Fields): void {
    const role = turn.requireString('role');
    const content = turn.require('content');
    const blocks = content.type === 'string' ? undefined : blocksOf(turn, 'content', content);
    if (role !== 'user' && role !== 'assistant' && role !== 'system')
      throw turn.fault('role', 'must be user, assistant or system');
    if (!blocks) this.list.add({ role, content }, new WholeTurn(turn));
    else if (role === 'assistant') this.addAssistant(blocks, turn);
    else if (role === 'user') this.addUser(blocks, turn);
    else this.addPlain(role, blocks, new WholeTurn(turn));
    const config = turn.objectIfGiven('output_config');
    this.effort = config?.get('effort', 'string') ?? this.effort;
    for (const place of turn.beyond(TURN_MEMBERS)) this.loseOfTurn(place);
    if (config) for (const place of beyond(config, 'effort')) this.loseOfTurn(place);
  }

  private loseOfTurn(place: string, what?: string): void {
    const carried = this.list.carried.at(-1) as Carried;
    carried.losses = [...(carried.losses ?? []), { ...lossAt(place, undefined, what), ofTurn: true }];
  }

  private addPlain(role: 'user' | 'system', blocks: Fields[], own: OwnBlocks): void {
    const content = new Content();
    for (const block of blocks) content.add(block);
    const message = { role, content: content.value(role === 'system' ? '\n\n' : undefined) };
    this.list.add(message, own, lossesAt(content.lost[0]), content.documentBytes);
  }

  private addUser(blocks: Fields[], turn: Fields): void {
    const rest = blocks.filter((block) => !isResult(block));
    const hasResults = rest.length < blocks.length;
    if (hasResults) this.addResults(rest.length > 0 ? blocks.filter(isResult) : blocks, rest, turn);
    if (rest.length > 0 || !hasResults)
      this.addPlain('user', rest, hasResults ? partOf(turn, rest) : new WholeTurn(turn));
  }

  /**
   * A tool message holds only text, so media follow in a user message. In a run of several messages, each is made from one
   * block, and that attachment from none.
   */
  private addResults(results: Fields[], rest: Fields[], turn: Fields): void {
    const attached = new Content();
    const made = results.map((result) => readResult(result, attached));
    const length = made.length + Math.sign(attached.parts.length);
    const losses = lossesAt(attached.lost[0]);
    const ownAt = (at: number) =>
      length === 1 && rest.length === 0
        ? new WholeTurn(turn)
        : partOf(turn, results.slice(at, at + 1), length > 1 ? { at, length } : undefined);
    let at = 0;
    for (const message of made) this.list.add(message, ownAt(at++), losses, message.documentBytes);
    if (at < length) this.list.addAttachment(attached.parts, ownAt(at), losses);
  }

  private noteForeignCall(id: string): void {
    this.hasForeignTurns = true;
    this.hasRefusedBlocks ||= !TOOL_ID.test(id) || this.ids.has(id);
    this.ids.add(id);
  }

  private addAssistant(blocks: Fields[], turn: Fields): void {
    const content = new Content();
    const calls: MadeCall[] = [];
    const signed: Json[] = [];
    let reasoning = '';
    for (const block of blocks) {
      const type = block.requireString('type');
      if (type === 'tool_use') {
        const id = block.requireString('id');
        calls.push({ id, name: block.requireString('name'), arguments: new Quoted(block.require('input', 'object')) });
        content.lose(block.beyond(CALL_MEMBERS));
        if (!id.startsWith('toolu_')) this.noteForeignCall(id);
      } else if (type === 'thinking' || type === 'redacted_thinking') {
        reasoning += block.string('thinking') ?? '';
        if (block.string('signature') === UNSIGNED) this.hasRefusedBlocks = true;
        else signed.push(block.source);
      } else content.add(block, type);
    }
    const message: MadeMessage = {
      role: 'assistant',
      content: content.parts.length === 0 && calls.length > 0 ? null : content.value(''),
      reasoning_content: reasoning || undefined,
      thinking_blocks: signed.length > 0 ? signed : undefined,
      tool_calls: calls,
    };
    this.list.add(message, new WholeTurn(turn), lossesAt(content.lost[0]), content.documentBytes);
  }
}

/** Its media, and the place of what it leaves out, go to `attached`. */
function readResult(result: Fields, attached: Content): MadeMessage & Pick<Carried, 'documentBytes'> {
  const tool_call_id = result.requireString('tool_use_id');
  const content = new Content();
  if (result.get('is_error', 'boolean')?.boolean()) content.addText(TOOL_FAILED);
  const given = result.get('content');
  if (given?.type === 'string') content.addText(given);
  else for (const block of blocksOf(result, 'content', given)) content.add(block);
  const { media, lost } = content;
  attached.lose(lost.length > 0 ? lost.slice(0, 1) : result.beyond(RESULT_MEMBERS));
  if (media.length > 0) attached.addText(`Attached to the result of the tool call ${tool_call_id}:`);
  for (const part of media) attached.parts.push(part);
  return { role: 'tool', tool_call_id, content: content.text('\n'), documentBytes: content.documentBytes };
}
