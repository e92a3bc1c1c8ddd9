/** `system` and `messages` as internal messages, each of which remembers the blocks that it was made from. */

import { appended } from '../../../base/appended.ts';
import type { Json } from '../../../base/json/json.ts';
import { Quoted } from '../../../base/json/write.ts';
import type { Carried } from '../../chat/converted-message.ts';
import { type MadeCall, type MadeMessage, MessageList } from '../../chat/message-list.ts';
import type { OwnBlocks } from '../../chat/own-blocks.ts';
import { Fields } from '../../client/fields.ts';
import { TOOL_ID } from '../format-types.ts';
import { isBillingHeader, UNSIGNED } from '../own-turns.ts';
import { blocksOf, CALL_MEMBERS, Content, TOOL_FAILED } from './content.ts';
import { ANTHROPIC_BLOCKS } from './editable-blocks.ts';
import { beyond, known, lossAt } from './left-out.ts';
import { listedOnce, WholeTurn } from './whole-turn.ts';

const TURN_MEMBERS = known('role', 'content', 'output_config');
const RESULT_MEMBERS = known('tool_use_id', 'content', 'is_error');

type Result = MadeMessage & Pick<Carried, 'documentBytes'>;

function partOf(turn: Fields | undefined, blocks: Fields[], run?: OwnBlocks['run']): OwnBlocks {
  return { format: ANTHROPIC_BLOCKS, blocks: blocks.map(({ source }) => source), turn: turn?.source, run };
}

const lossesAt = (place: string | undefined) => (place ? [lossAt(place)] : undefined);

const isResult = (block: Fields) => block.string('type') === 'tool_result';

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
    const list = body.get('messages', 'array');
    const instructions = blocksOf(body, 'system');
    const hasHeader = instructions[0] !== undefined && isBillingHeader(instructions[0].source);
    if (hasHeader) this.leftOut.push('system/0');
    const said = hasHeader ? instructions.slice(1) : instructions;
    if (said.length > 0) this.addPlain('system', said, partOf(undefined, instructions));
    const turns = list?.items() ?? [];
    const laterTurns = listedOnce(list);
    let last: Fields | undefined;
    for (let index = 0; index < turns.length; index++) {
      last = new Fields(turns[index] as Json, body, 'messages', index);
      this.addTurn(last, new WholeTurn(laterTurns, index));
    }
    if (last?.string('role') === 'assistant') this.loseOfTurn(last.place, `${last.place}, an answer to be continued`);
    this.messages = this.list.finish();
  }

  private addTurn(turn: Fields, whole: OwnBlocks): void {
    const role = turn.requireString('role');
    const content = turn.require('content');
    const blocks = content.type === 'string' ? undefined : blocksOf(turn, 'content', content);
    if (role !== 'user' && role !== 'assistant' && role !== 'system')
      throw turn.fault('role', 'must be user, assistant or system');
    if (!blocks) this.list.add({ role, content }, whole);
    else if (role === 'assistant') this.addAssistant(blocks, whole);
    else if (role === 'user') this.addUser(blocks, turn, whole);
    else this.addPlain(role, blocks, whole);
    const config = turn.objectIfGiven('output_config');
    this.effort = config?.get('effort', 'string') ?? this.effort;
    const unknown = turn.beyond(TURN_MEMBERS);
    if (unknown.length > 0) this.loseOfTurn(unknown[0] as string);
    if (config) for (const place of beyond(config, 'effort')) this.loseOfTurn(place);
  }

  private loseOfTurn(place: string, what?: string): void {
    this.list.addLoss({ ...lossAt(place, undefined, what), ofTurn: true });
  }

  private addPlain(role: 'user' | 'system', blocks: Fields[], own: OwnBlocks): void {
    const content = new Content();
    for (const block of blocks) content.add(block);
    const message = { role, content: content.value(role === 'system' ? '\n\n' : undefined) };
    this.list.add(message, own, lossesAt(content.lost), content.documentBytes);
  }

  private addUser(blocks: Fields[], turn: Fields, whole: OwnBlocks): void {
    let results = 0;
    for (let at = 0; at < blocks.length; at++) if (isResult(blocks[at] as Fields)) results++;
    if (results === 0) this.addPlain('user', blocks, whole);
    else if (results === blocks.length) this.addResults(blocks, turn, whole);
    else {
      const rest = blocks.filter((block) => !isResult(block));
      this.addResults(blocks.filter(isResult), turn);
      this.addPlain('user', rest, partOf(turn, rest));
    }
  }

  /**
   * A tool message holds only text, so media follow in a user message. In a run of several messages, each is made from one
   * block, and that attachment from none.
   */
  private addResults(results: Fields[], turn: Fields, whole?: OwnBlocks): void {
    const attached = new Content();
    const made: Result[] = [readResult(results[0] as Fields, attached)];
    for (let at = 1; at < results.length; at++) made.push(readResult(results[at] as Fields, attached));
    const length = made.length + Math.sign(attached.parts.length);
    const losses = lossesAt(attached.lost);
    for (let at = 0; at < length; at++) {
      const own =
        length > 1 ? partOf(turn, results.slice(at, at + 1), { at, length }) : (whole ?? partOf(turn, results));
      const message = made[at];
      if (message) this.list.add(message, own, losses, message.documentBytes);
      else this.list.addAttachment(attached.parts, own, losses);
    }
  }

  private noteForeignCall(id: string): void {
    this.hasForeignTurns = true;
    this.hasRefusedBlocks ||= !TOOL_ID.test(id) || this.ids.has(id);
    this.ids.add(id);
  }

  private addAssistant(blocks: Fields[], whole: OwnBlocks): void {
    const content = new Content();
    let calls: MadeCall[] | undefined;
    let signed: Json[] | undefined;
    let reasoning = '';
    for (let at = 0; at < blocks.length; at++) {
      const block = blocks[at] as Fields;
      const type = block.requireString('type');
      if (type === 'tool_use') {
        const id = block.requireString('id');
        const name = block.requireString('name');
        calls = appended(calls, { id, name, arguments: new Quoted(block.require('input', 'object')) });
        content.lose(block.beyond(CALL_MEMBERS));
        if (!id.startsWith('toolu_')) this.noteForeignCall(id);
      } else if (type === 'thinking' || type === 'redacted_thinking') {
        reasoning += block.string('thinking') ?? '';
        if (block.string('signature') === UNSIGNED) this.hasRefusedBlocks = true;
        else signed = appended(signed, block.source);
      } else content.add(block, type);
    }
    const message: MadeMessage = {
      role: 'assistant',
      content: content.parts.length === 0 && calls ? null : content.value(''),
      reasoning_content: reasoning || undefined,
      thinking_blocks: signed,
      tool_calls: calls,
    };
    this.list.add(message, whole, lossesAt(content.lost), content.documentBytes);
  }
}

/** Its media, and the place of what it leaves out, go to `attached`. */
function readResult(result: Fields, attached: Content): Result {
  const tool_call_id = result.requireString('tool_use_id');
  const hasFailed = result.get('is_error', 'boolean')?.boolean();
  const given = result.get('content');
  if (given?.type === 'string' && !hasFailed) {
    attached.lose(result.beyond(RESULT_MEMBERS));
    return { role: 'tool', tool_call_id, content: given, documentBytes: undefined };
  }
  const content = new Content();
  if (hasFailed) content.addText(TOOL_FAILED);
  if (given?.type === 'string') content.addText(given);
  else for (const block of blocksOf(result, 'content', given)) content.add(block);
  const { media, lost } = content;
  attached.lose(lost ? [lost] : result.beyond(RESULT_MEMBERS));
  if (media.length > 0) attached.addText(`Attached to the result of the tool call ${tool_call_id}:`);
  for (const part of media) attached.addPart(part);
  return { role: 'tool', tool_call_id, content: content.text('\n'), documentBytes: content.documentBytes };
}
