/** All the text of a request that a model could read, for guards. */
import type { Json } from '../../base/json/json.ts';
import { contentItems, partTexts } from '../../wire/chat/content.ts';
import { KnownTexts } from '../../wire/chat/known-texts.ts';
import { jsonIn, proseIn } from '../../wire/chat/prose.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import { unescapedLines } from '../../wire/chat/unicode-escapes.ts';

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
const ROLES = new Set(['system', 'developer', 'user', 'assistant', 'tool']);
/** How much is read on either side of the place where a word is cut in two. */
const SEAM_CHARS = 200;
const WORD_GOES_ON = /^[\p{L}\p{N}]{2}$/u;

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
  // Counting its members finds a repeated one too, of which a provider might read the other.
  const isPlain = message.get('content')?.type === 'string' && ROLES.has(source) && message.countMembers() === 2;
  // A set would hash each text, and most messages have one.
  const read = said.length > 1 ? new Set(said) : undefined;
  const beside: string[] = isPlain ? [] : proseIn(message, 'format', '', (text) => read?.has(text) ?? text === said[0]);
  return { source, said, beside: beside.concat(textsOf({ source, said, beside }).flatMap(decodedIn), seamsOf(said)) };
}

/** What a model reads through the escapes of a text, such as a tool's result. */
function decodedIn(text: string): string[] {
  if (!text.includes('\\u')) return [];
  const json = jsonIn(text);
  return json ? proseIn(json, 'data') : [unescapedLines(text)];
}

/** Some providers join a message's parts with nothing between them, which mends a word that was cut in two. */
function seamsOf(parts: readonly string[]): string[] {
  const ranges: [start: number, end: number][] = [];
  for (let next = 1, at = 0; next < parts.length; next++) {
    const before = parts[next - 1] as string;
    at += before.length;
    if (!WORD_GOES_ON.test(`${before.at(-1)}${parts[next]?.[0]}`)) continue;
    const last = ranges.at(-1);
    if (last && last[1] >= at - SEAM_CHARS) last[1] = at + SEAM_CHARS;
    else ranges.push([Math.max(0, at - SEAM_CHARS), at + SEAM_CHARS]);
  }
  const joined = ranges.length > 0 ? parts.join('') : '';
  return ranges.map((range) => joined.slice(...range));
}

/** Only the shapes that Chat Completions defines, since a plugin need know no other. */
export function plainTexts(message: Json): string[] {
  const whole = message.get('content')?.string();
  if (whole !== undefined) return [whole];
  const parts = message.get('content')?.type === 'array' ? contentItems(message) : [];
  return parts.flatMap((part) => (part.get('type')?.is('text') && part.get('text')?.string()) || []);
}
