/** The tests of a `condition` node. Each decodes only the part of the request that it reads. */
import { type ChatRequest, hasRole, isUsersOwn, messageText } from '../chat/request.ts';
import type { Condition, PartType, Scope, TextTest } from '../core/routing-nodes.ts';
import type { Json } from '../json/json.ts';
import type { Facts } from './routing-effects.ts';
import { relates } from './value-operations.ts';

const MEDIA_TYPES = new Map<string | undefined, PartType>([
  ['image_url', 'image'],
  ['input_audio', 'audio'],
  ['video_url', 'video'],
  ['file', 'file'],
]);

export function holds(when: Condition, request: ChatRequest, facts: Facts): boolean {
  const { messages, params } = request;
  const metadata = params.get('metadata') ?? facts.sent?.get('metadata');
  switch (when.type) {
    case 'format': {
      const types = new Set(messages.flatMap(partTypes));
      if (when.format === 'text') return types.size === Number(types.has('text'));
      return when.format.split('_').every((type) => types.has(type as PartType));
    }
    case 'modelId':
      return matches(when, facts.header('x-gateway-model') ?? fieldText(metadata?.get('model')));
    case 'fileSize':
      return relates(inlineBytes(messages), when.op, when.bytes);
    case 'metadata': {
      if (when.source === 'header') return matches(when, facts.header(when.key.toLowerCase()));
      if (when.source === 'body' && when.key === 'messages') return matches(when, null);
      if (when.source === 'body' && when.key === 'model') return matches(when, facts.model);
      if (when.source === 'body' && when.key === 'stream') return matches(when, String(facts.stream ?? false));
      if (when.source === 'metadata') return matches(when, fieldText(lookUp(metadata, when.key)));
      return matches(when, fieldText(lookUp(params, when.key) ?? lookUp(facts.sent, when.key)));
    }
    case 'messageType':
      return inScope(messages, when.scope).some((message) =>
        when.part ? partTypes(message).includes(when.part) : hasRole(message, when.role ?? ''),
      );
    case 'messageContent': {
      const some = (test: (text: string) => boolean) =>
        inScope(messages, when.scope).some((message) => test(messageText(message)));
      if (when.op === 'ne') return !some((text) => text === when.value);
      return some((text) => (when.op === 'exists' ? text !== '' : matches(when, text)));
    }
    case 'messageParts': {
      const found = inScope(messages, when.scope).map(partTypes);
      const hasAll = (types: PartType[]) => when.parts.every((part) => types.includes(part));
      if (when.match === 'same_message') return found.some(hasAll);
      return when.match === 'all' ? hasAll(found.flat()) : found.flat().some((type) => when.parts.includes(type));
    }
  }
}

function inScope(messages: readonly Json[], scope: Scope): readonly Json[] {
  if (scope === 'any') return messages;
  const message = scope === 'last' ? messages.at(-1) : messages.findLast(isUsersOwn);
  return message ? [message] : [];
}

/** `text` is null for a field that is there but has no text to compare. */
function matches({ op, value = '' }: TextTest, text: string | null | undefined): boolean {
  if (op === 'exists') return text !== undefined;
  if (op === 'ne') return text !== value;
  if (typeof text !== 'string') return false;
  return op === 'eq' ? text === value : op === 'contains' ? text.includes(value) : text[op](value);
}

function fieldText(field: Json | undefined): string | null | undefined {
  if (!field?.orAbsent()) return undefined;
  return field.type === 'object' || field.type === 'array' ? null : (field.string() ?? field.text());
}

type Holder = { get(key: string): Json | undefined } | undefined;

function lookUp(holder: Holder, key: string): Json | undefined {
  return (
    holder?.get(key) ?? (key.split('.').reduce<Holder>((inner, step) => inner?.get(step), holder) as Json | undefined)
  );
}

const isText = (value: Json | undefined) => value?.type === 'string' && value.size > 2;

export function partTypes(message: Json): PartType[] {
  const content = message.get('content');
  if (isText(content)) return ['text'];
  return (content?.items() ?? []).flatMap((part) => {
    const name = part.get('type')?.string();
    if (name === 'text') return isText(part.get('text')) ? 'text' : [];
    const kind =
      name === 'file' && /^data:(image|audio|video)\//i.exec(part.get('file')?.get('file_data')?.string() ?? '')?.[1];
    return kind ? (kind.toLowerCase() as PartType) : (MEDIA_TYPES.get(name) ?? []);
  });
}

function inlineBytes(messages: readonly Json[]): number {
  let total = 0;
  for (const message of messages) for (const part of message.get('content')?.items() ?? []) total += partBytes(part);
  return total;
}

function partBytes(part: Json): number {
  const name = part.get('type')?.string();
  if (name === undefined || !MEDIA_TYPES.has(name)) return 0;
  const body = part.get(name);
  const isLink = name.endsWith('_url');
  const text =
    (isLink ? (body?.get('url') ?? body) : body?.get(name === 'file' ? 'file_data' : 'data'))?.string() ?? '';
  const head = /^data:[^,]*,/i.exec(text)?.[0];
  if (head === undefined && (isLink || /^(https?|gs):/i.test(text))) return 0;
  const payload = text.slice(head?.length ?? 0);
  if (head !== undefined && !/;base64,$/i.test(head)) return Buffer.byteLength(payload);
  return Math.floor((Buffer.byteLength(payload.replace(/[= \t\f\r\n]+/g, '')) * 3) / 4);
}
