/** Messages as input items. */

import type { Json } from '../../../base/json/json.ts';
import type { Target } from '../../adapter.ts';
import { type MediaPart, type Part, partsOf } from '../../chat/parts.ts';
import type { ChatRequest } from '../../chat/request.ts';
import { cannotCarry } from '../../provider/convert-request.ts';
import { namesOfTurns } from '../../provider/turn-names.ts';
import { ownRequest } from '../own-request.ts';
import { CUSTOM, callItem, FUNCTION, KIND_OF_CALL, TOOL_SEARCH, type ToolKind } from '../tool-kinds.ts';
import { withEarlierReasoning } from './earlier-turns.ts';

export const NAME = 'Responses';

const ROLES = new Set(['user', 'system', 'developer']);

export class InputWriter {
  readonly items: unknown[] = [];
  private readonly chat: ChatRequest;
  private readonly target: Target;
  /** By the id of each call so far, since its result must be of the same kind. */
  private readonly kinds = new Map<string | undefined, ToolKind>();
  private turns: ReturnType<typeof namesOfTurns> | undefined;

  constructor(chat: ChatRequest, target: Target) {
    this.chat = chat;
    this.target = target;
  }

  add(message: Json, place: string): void {
    const role = message.getString('role') ?? '';
    if (role === 'assistant') this.addAnswer(message, place);
    else if (role === 'tool') this.addResult(message, place);
    else if (ROLES.has(role)) this.items.push({ role, content: contentOf(message, place) });
    else throw cannotCarry(NAME, `${place}/role`, `the role of ${place}`);
  }

  /** For an item of the client's own. */
  addItem(item: Json): void {
    const kind = KIND_OF_CALL.get(item.get('type')?.string() ?? '');
    if (kind) this.kinds.set(item.get('call_id')?.string(), kind);
    this.items.push(item);
  }

  private addAnswer(message: Json, place: string): void {
    for (const name of ['function_call', 'audio'])
      if (message.get(name)?.orAbsent()) throw cannotCarry(NAME, `${place}/${name}`);
    const texts = partsOf(message).map((part, at) => {
      if (part.type !== 'text') throw cannotCarry(NAME, `${place}/content/${at}`, 'media in an answer');
      return part.text.string();
    });
    const text = texts.join('') || message.getString('refusal');
    const calls = (message.get('tool_calls')?.items() ?? []).map((call) => this.callOf(call));
    this.turns ??= namesOfTurns(this.chat.messages);
    const restored = withEarlierReasoning(this.chat, this.target, this.turns.get(message), text, calls);
    for (const item of restored ?? (text ? [{ role: 'assistant', content: text }, ...calls] : calls))
      this.items.push(item);
  }

  private callOf(call: Json) {
    const id = call.getString('id');
    const custom = call.get('custom');
    const name = (custom ?? call.get('function'))?.getString('name');
    const declared = ownRequest(this.chat.native)?.tools.get(name ?? '') ?? { kind: custom ? CUSTOM : FUNCTION, name };
    this.kinds.set(id, declared.kind);
    const args = call.get('function')?.get('arguments');
    const payload = custom?.get('input') ?? declared.kind.fromArguments(args ? (args.string() ?? args.text()) : '');
    return callItem(declared, id, payload);
  }

  private addResult(message: Json, place: string): void {
    const call_id = message.getString('tool_call_id');
    const kind = this.kinds.get(call_id) ?? FUNCTION;
    if (kind === TOOL_SEARCH || kind.call === 'shell_call')
      throw cannotCarry(NAME, place, `${place}, a result whose parts have been changed`);
    const status = kind.definition && 'completed';
    this.items.push({ type: kind.output, call_id, status, output: contentOf(message, place) });
  }
}

function contentOf(message: Json, place: string): unknown {
  const content = message.get('content')?.orAbsent();
  if (!content || content.type === 'string') return content ?? '';
  return contentParts(message, place);
}

export function contentParts(message: Json, place: string): object[] {
  return partsOf(message).map((part, at) => convertPart(part, `${place}/content/${at}`));
}

function convertPart(part: Part, place: string): object {
  const { source } = part;
  const prompt_cache_breakpoint = source.get('prompt_cache_breakpoint');
  if (part.type === 'text') return { type: 'input_text', text: part.text, prompt_cache_breakpoint };
  if (part.type === 'image') {
    const image = source.get('image_url');
    const image_url = image?.get('url') ?? (image?.type === 'string' ? image : undefined);
    const detail = image?.get('detail')?.orAbsent() ?? 'auto';
    return { type: 'input_image', image_url, file_id: image?.get('file_id'), detail, prompt_cache_breakpoint };
  }
  if (part.type === 'file') return { ...convertFile(part), prompt_cache_breakpoint };
  throw cannotCarry(NAME, place, `${place}, which is ${part.type === 'other' ? 'of an unknown type' : part.type}`);
}

function convertFile({ url, data, mediaType = 'application/pdf', fileId, filename }: MediaPart): object {
  if (data === undefined) return { type: 'input_file', file_url: url, file_id: fileId };
  const file_data = `data:${mediaType};base64,${data}`;
  if (mediaType.startsWith('image/')) return { type: 'input_image', image_url: file_data, detail: 'auto' };
  // The API wants a name with the data.
  const extension = mediaType === 'text/plain' ? 'txt' : mediaType.split('/')[1];
  return { type: 'input_file', filename: filename ?? `document.${extension}`, file_data };
}
