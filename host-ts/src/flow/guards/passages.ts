/** All the text of a request that a model could read, for guards. */
import type { Json } from '../../base/json/json.ts';
import { contentItems, partTexts } from '../../wire/chat/content.ts';
import { KnownTexts } from '../../wire/chat/known-texts.ts';
import { jsonIn, proseIn } from '../../wire/chat/prose.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';

export interface Passage {
  /** The role of its message, or else the member of the request that holds it. */
  source: string;
  /** The text parts of a message. */
  said: readonly string[];
  /** Whatever else it holds: the arguments of calls, files of text, definitions. */
  beside: readonly string[];
}

/** These are for the provider's books, and no model is shown them. */
const UNREAD = new Set(['user', 'metadata', 'labels', 'safety_identifier', 'prompt_cache_key', 'client_metadata']);
const PLAIN_MEMBERS = ['role', 'content'];

export const textsOf = ({ said, beside }: Passage) => said.concat(beside);

/** What grows from turn to turn comes last. */
export function passagesOf({ messages, params }: Pick<ChatRequest, 'messages' | 'params'>): Passage[] {
  return [...ofMembers(params), ...messages.map(ofMessage)];
}

/** What only a provider of the client's own format would get. */
export function nativePassagesOf({ native }: ChatRequest): Passage[] {
  return native ? ofMembers(native.members, new KnownTexts(passagesOf(native.converted).flatMap(textsOf))) : [];
}

function ofMembers(members: ReadonlyMap<string, Json>, known?: KnownTexts): Passage[] {
  return [...members].flatMap(([source, value]) => {
    const beside = UNREAD.has(source) ? [] : proseIn(value, 'format', source, known?.has);
    return beside.length > 0 ? { source, said: [], beside } : [];
  });
}

function ofMessage(message: Json): Passage {
  const source = message.get('role')?.string() ?? '';
  const parts = contentItems(message);
  const said: string[] = [];
  for (const part of parts) for (const text of partTexts(part)) said.push(text.string() as string);
  const isPlain = parts.length === 1 && parts[0]?.type === 'string' && message.hasOnlyKeys(PLAIN_MEMBERS);
  // A set would hash each text, and most messages have one.
  const read = said.length > 1 ? new Set(said) : undefined;
  const beside: string[] = isPlain ? [] : proseIn(message, 'format', '', (text) => read?.has(text) ?? text === said[0]);
  for (const text of said) for (const inner of unescaped(text)) beside.push(inner);
  return { source, said, beside };
}

/** A model reads through the escapes in a text that is JSON, as a tool's result often is. */
function unescaped(text: string): string[] {
  const json = text.includes('\\u') && jsonIn(text);
  return json ? proseIn(json, 'data') : [];
}

/** Only the shapes that Chat Completions defines, since a plugin need know no other. */
export function plainTexts(message: Json): string[] {
  const whole = message.get('content')?.string();
  if (whole !== undefined) return [whole];
  const parts = message.get('content')?.type === 'array' ? contentItems(message) : [];
  return parts.flatMap((part) => (part.get('type')?.is('text') && part.get('text')?.string()) || []);
}
