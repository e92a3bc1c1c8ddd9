/** The conversation as Converse's blocks. */
import type { ContentBlock } from '@aws-sdk/client-bedrock-runtime';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { cacheControlOn, isBlank } from '../anthropic/provider/blocks.ts';
import { recalledThoughts, signedBlocks } from '../anthropic/provider/thinking-blocks.ts';
import { ToolIds } from '../anthropic/provider/tool-ids.ts';
import { partsOf } from '../chat/parts.ts';
import { type ChatRequest, hasRole, isInstruction, param } from '../chat/request.ts';
import { argumentsOf, cannotCarry } from '../provider/convert-request.ts';
import { type CachePoints, lastMarkIn, sentBlocks } from './cache-points.ts';
import type { Family } from './families.ts';
import { API, type Wire } from './format-types.ts';
import { Media } from './media.ts';
import { type Block, type Turn, Turns } from './turns.ts';

const MAX_ID_LENGTH = 64;

export interface Conversion {
  family: Family;
  points: CachePoints;
  /** Converse refuses tool blocks in a request without tools, so earlier calls are then told in words. */
  hasTools: boolean;
}

export class Conversation {
  readonly system: Block[] = [];
  readonly turns: Turn[];
  private readonly request: ChatRequest;
  private readonly conversion: Conversion;
  private readonly ids = new ToolIds(MAX_ID_LENGTH);
  private readonly media: Media;
  private readonly recalled: ReturnType<typeof recalledThoughts> | undefined;

  constructor(request: ChatRequest, conversion: Conversion) {
    this.request = request;
    this.conversion = conversion;
    this.media = new Media(conversion.family);
    this.recalled = request.state && recalledThoughts(request);
    const turns = new Turns(conversion.family);
    for (const [index, message] of request.messages.entries()) {
      const place = `messages/${index}`;
      if (isInstruction(message)) for (const block of this.instructions(message, place)) this.system.push(block);
      else turns.add(hasRole(message, 'assistant') ? 'assistant' : 'user', this.blocksOf(message, place, index));
    }
    const wholeMark = param(request, 'cache_control') ?? request.native?.members.get('cache_control')?.orAbsent();
    this.turns = turns.finish(conversion.points.at(wholeMark));
    // With an empty question left out, the model would go on with its previous answer.
    const last = request.messages.at(-1);
    if (this.turns.at(-1)?.role !== 'user' && !(this.turns.length > 0 && last && hasRole(last, 'assistant')))
      throw cannotCarry(API, 'messages', 'a conversation whose last user message is empty or missing');
  }

  private blocksOf(message: Json, place: string, index: number): Block[] {
    if (hasRole(message, 'user')) return this.marked(this.content(message, place, true), message);
    if (hasRole(message, 'assistant')) return this.marked(this.answer(message, place, index), message);
    if (hasRole(message, 'tool')) return this.marked(this.result(message, place), message);
    throw cannotCarry(API, place, `${place}, whose role is ${message.get('role')?.text() ?? 'missing'}`);
  }

  /** A mark that no part has taken goes after the whole message. */
  private marked(blocks: Block[], message: Json): Block[] {
    if (blocks.length === 0 || !this.conversion.family.caches) return blocks;
    const inner = blocks.some(({ cachePoint }) => cachePoint)
      ? []
      : [
          ...sentBlocks(message),
          ...(message.get('content')?.items() ?? []),
          ...(message.get('tool_calls')?.items() ?? []),
        ];
    return blocks.concat(this.conversion.points.at(cacheControlOn(message) ?? lastMarkIn(inner)));
  }

  private content(message: Json, place: string, withPoints: boolean): Block[] {
    const parts = partsOf(message);
    const sent = sentBlocks(message);
    return parts.flatMap((part, index): Block[] => {
      const at = `${place}/content/${index}`;
      if (part.type === 'other') throw cannotCarry(API, at, `${at}, a part of type ${JSON.stringify(part.name)}`);
      if (part.type === 'text' && isBlank(part.text)) return [];
      const block = part.type === 'text' ? { text: part.text } : this.media.block(part, at);
      const holder = sent.length === parts.length ? (sent[index] as Json) : part.source;
      return withPoints ? [block, ...this.conversion.points.at(cacheControlOn(holder))] : [block];
    });
  }

  private instructions(message: Json, place: string): Block[] {
    const blocks = this.cutAtMarks(message) ?? this.marked(this.content(message, place, true), message);
    if (blocks.every(({ text, cachePoint }) => text || cachePoint)) return blocks;
    throw cannotCarry(API, place, `${place}, an instruction that is not text`);
  }

  /** A Messages client's system blocks arrive joined, and what follows a mark often changes with every request. */
  private cutAtMarks(message: Json): Block[] | undefined {
    const marked = this.conversion.family.caches && sentBlocks(message).filter(cacheControlOn);
    let rest = marked?.length ? message.getString('content') : undefined;
    if (!marked || rest === undefined) return undefined;
    const blocks: Block[] = [];
    for (const block of marked) {
      const text = block.get('text')?.string() ?? '';
      const start: number = text.trim() ? rest.indexOf(text) : -1;
      if (start < 0) continue;
      blocks.push({ text: rest.slice(0, start + text.length) }, ...this.conversion.points.at(cacheControlOn(block)));
      rest = rest.slice(start + text.length).trimStart();
    }
    return rest.trim() ? [...blocks, { text: rest }] : blocks;
  }

  private answer(message: Json, place: string, at: number): Block[] {
    for (const name of ['function_call', 'audio']) {
      if (message.get(name)?.orAbsent()) throw cannotCarry(API, `${place}/${name}`);
    }
    const calls = message.get('tool_calls')?.items() ?? [];
    const said = this.content(message, place, false);
    const refusal = message.getString('refusal')?.trim();
    if (refusal) said.push({ text: refusal });
    for (const [index, call] of calls.entries()) said.push(this.call(call, `${place}/tool_calls/${index}`));
    if (said.length === 0 || !this.conversion.family.isClaude) return said;
    return [...(this.recalled?.get(at) ?? signedBlocks(message.get('thinking_blocks'))).map(reasoningBlock), ...said];
  }

  private call(call: Json, place: string): Block {
    const name = call.get('function')?.getString('name');
    if (!name) throw cannotCarry(API, place, `${place}, which is not a function call`);
    const toolUseId = this.ids.ofCall(call.getString('id') ?? '');
    const input = argumentsOf(call, this.request.fitting);
    if (this.conversion.hasTools) return { toolUse: { toolUseId, name, input } };
    return { text: `[Called the tool ${name} as ${toolUseId} with ${input.text()}]` };
  }

  /** What the model does not take inside a result follows it. */
  private result(message: Json, place: string): Block[] {
    const toolUseId = this.ids.ofResult(message.getString('tool_call_id') ?? '');
    if (!toolUseId) throw cannotCarry(API, place, `${place}, which answers no tool call`);
    const { family, hasTools } = this.conversion;
    const blocks = this.content(message, place, false);
    if (!hasTools) return [{ text: `[The result of ${toolUseId}:]` }, ...blocks];
    const fits = (block: Block) => family.inResults.some((kind) => kind in block);
    const content = blocks.filter(fits);
    if (content.length === 0) content.push({ text: blocks.length > 0 ? 'The result is attached.' : 'No output.' });
    const written = content.map((block) =>
      block.text && family.resultsAsJson ? { json: { result: block.text } } : block,
    );
    return [{ toolResult: { toolUseId, content: written } } as Block, ...blocks.filter((block) => !fits(block))];
  }
}

/** Bedrock wraps the data of Anthropic's redacted block in base64 once more. */
function reasoningBlock(thought: object): Wire<ContentBlock> {
  const block = toJson(thought);
  const data = block.get('data')?.string();
  if (data !== undefined) return { reasoningContent: { redactedContent: Buffer.from(data).toString('base64') } };
  return { reasoningContent: { reasoningText: { text: block.get('thinking'), signature: block.get('signature') } } };
}
