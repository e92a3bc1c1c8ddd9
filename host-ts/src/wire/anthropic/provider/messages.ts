import type { TextBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { Json } from '../../../base/json/json.ts';
import type { Fitting } from '../../chat/fitting.ts';
import type { OwnBlocks } from '../../chat/own-blocks.ts';
import { type ChatRequest, hasRole, isInstruction } from '../../chat/request.ts';
import { argumentsOf, cannotCarry } from '../../provider/convert-request.ts';
import { API, type Block, type Members, type Turn } from '../format-types.ts';
import { ownAt, ownBlocks } from '../own-turns.ts';
import { cacheControlOn, contentBlocks } from './blocks.ts';
import { isThought, recalledThoughts, signedBlocks } from './thinking-blocks.ts';
import { ToolIds } from './tool-ids.ts';

/** With `own`, the messages that an Anthropic client sent keep their blocks. */
export function convertMessages(
  chat: ChatRequest,
  own?: boolean,
): { system: Members<TextBlockParam>[]; turns: Turn[] } {
  const system: Members<TextBlockParam>[] = [];
  const turns: Turn[] = [];
  const { messages, fitting } = chat;
  const ids = new ToolIds();
  const recalled = own || !chat.state ? undefined : recalledThoughts(chat);
  let lastRole: Turn['role'] | undefined;
  for (let index = 0; index < messages.length; index++) {
    const message = messages[index] as Json;
    const place = `messages/${index}`;
    const origin = own ? ownAt(messages, index) : undefined;
    if (origin?.run) index += origin.run.length - 1;
    if (origin?.turn && isInstruction(message)) {
      turns.push({ ...Object.fromEntries(origin.turn.members()), role: 'system', content: ownBlocks(origin, ids) });
      continue;
    }
    if (isInstruction(message)) {
      const said: Members<TextBlockParam>[] = [];
      for (const block of origin ? ownBlocks(origin, ids) : withCacheControl(contentBlocks(message, place), message)) {
        if (block.type !== 'text') throw cannotCarry(API, place, `${place}, an instruction that is not text`);
        said.push(block);
      }
      if (turns.length === 0) for (const block of said) system.push(block);
      else if (said.length > 0) turns.push({ role: 'system', content: said });
      continue;
    }
    const { role, content } = origin
      ? ownTurn(message, origin, ids)
      : convertMessage(message, place, { ids, fitting, thoughts: recalled?.get(index) });
    lastRole = role;
    const previous = turns.at(-1);
    if (previous?.role === role) for (const block of content) previous.content.push(block);
    else if (content.length > 0) turns.push({ role, content });
  }
  // With an empty question left out, the model would go on with its previous answer.
  if (turns.length === 0 || (lastRole === 'user' && turns.findLast(({ role }) => role !== 'system')?.role !== 'user')) {
    throw cannotCarry(API, 'messages', 'a conversation whose last user message is empty or missing');
  }
  // A client's own answers may think between their steps, in an order that must stay.
  for (const { role, content } of turns) {
    if (!own || role === 'user') content.sort((a, b) => Number(leads(b)) - Number(leads(a)));
  }
  return { system, turns };
}

/** The API wants these at the start of their turn. */
const leads = (block: Block) => block.type === 'tool_result' || isThought(block);

function ownTurn(message: Json, origin: OwnBlocks, ids: ToolIds): Turn {
  return { role: hasRole(message, 'assistant') ? 'assistant' : 'user', content: ownBlocks(origin, ids) };
}

interface Context {
  ids: ToolIds;
  fitting: Fitting | undefined;
  /** Those of the message, when the client dropped them. */
  thoughts: Block[] | undefined;
}

function convertMessage(message: Json, place: string, context: Context): Turn {
  const role = hasRole(message, 'assistant') ? 'assistant' : 'user';
  let content: Block[];
  if (role === 'assistant') content = assistantBlocks(message, place, context);
  else if (hasRole(message, 'user')) content = contentBlocks(message, place);
  else if (hasRole(message, 'tool')) content = [toolResult(message, place, context.ids)];
  else throw cannotCarry(API, place, `${place}, whose role is ${message.get('role')?.text() ?? 'missing'}`);
  return { role, content: withCacheControl(content, message) };
}

/** A mark on a whole message goes on its last block. */
function withCacheControl<T extends Block>(blocks: T[], message: Json): T[] {
  const cache_control = cacheControlOn(message);
  const last = blocks.at(-1);
  if (cache_control && last) Object.assign(last, { cache_control });
  return blocks;
}

function assistantBlocks(message: Json, place: string, context: Context): Block[] {
  for (const name of ['function_call', 'audio']) {
    if (message.get(name)?.orAbsent()) throw cannotCarry(API, `${place}/${name}`);
  }
  const calls = message.get('tool_calls')?.items() ?? [];
  const said: Block[] = contentBlocks(message, place);
  const refusal = message.getString('refusal')?.trim();
  if (refusal) said.push({ type: 'text', text: refusal });
  for (const [index, call] of calls.entries()) said.push(toolUse(call, `${place}/tool_calls/${index}`, context));
  return said.length === 0 ? [] : [...(context.thoughts ?? signedBlocks(message.get('thinking_blocks'))), ...said];
}

function toolUse(call: Json, place: string, { ids, fitting }: Context): Block {
  const name = call.get('function')?.get('name');
  if (!name) throw cannotCarry(API, place, `${place}, which is not a function call`);
  const id = ids.ofCall(call.getString('id') ?? '');
  return { type: 'tool_use', id, name, input: argumentsOf(call, fitting), cache_control: cacheControlOn(call) };
}

function toolResult(message: Json, place: string, ids: ToolIds): Block {
  const tool_use_id = ids.ofResult(message.getString('tool_call_id') ?? '');
  if (!tool_use_id) throw cannotCarry(API, place, `${place}, which answers no tool call`);
  const blocks = contentBlocks(message, place);
  // The API takes a mark on the result, not on the blocks inside it.
  const cache_control = blocks.findLast((block) => block.cache_control)?.cache_control;
  for (const block of blocks) block.cache_control = undefined;
  return { type: 'tool_result', tool_use_id, content: blocks.length > 0 ? blocks : undefined, cache_control };
}
