/** A client's own wire format, kept beside the internal one so that a provider of that format loses nothing. */
import type { Failure } from '../errors.ts';
import type { Json } from '../json/json.ts';
import { toJson } from '../json/write.ts';
import type { ChatRequest } from './request.ts';

/** Something that the conversion left out and that would change the answer. */
export interface Loss {
  failure: Failure;
  /** The converted message or parameter that it belongs to. Without one, it belongs to the whole request. */
  within?: Json;
}

export interface NativeRequest {
  /** The `api` of the adapter that can take it as it is. */
  api: string;
  /** The body, less the model, the stream flag and our own members. */
  members: ReadonlyMap<string, Json>;
  headers: Readonly<Record<string, string>>;
  /** The request as first converted. Whatever is still the very same object has not been changed since. */
  converted: Pick<ChatRequest, 'messages' | 'params'>;
  losses: Loss[];
  /** Whether it asks for reasoning, also where it leaves the effort to the model. */
  thinks: boolean;
  /** Lets `reworded` keep the client's own blocks of `message`, with only their text rewritten. */
  reword(message: Json, reworded: Json, rewrite: Rewrite): void;
}

export type Rewrite = (text: string) => string;

/** For a message that differs from `message` in its text alone, and so has all that it had. */
export function noteRewording(native: NativeRequest, message: Json, reworded: Json, rewrite: Rewrite): void {
  native.reword(message, reworded, rewrite);
  const loss = native.losses.find(({ within }) => within === message);
  if (loss) native.losses.push({ ...loss, within: reworded });
}

/** The text parts become one, where the first stood, or else in front. They have this `type`, unless parts have none. */
export function withText(parts: readonly Json[], rewrite: Rewrite, type?: string): Json[] {
  const isText = (part: Json) => (type ? part.get('type')?.is(type) : part.get('text'));
  const texts = parts.filter(isText);
  const members = new Map<string, unknown>(texts.length > 0 ? [] : [['type', type]]);
  for (const part of texts) for (const [name, value] of part.members()) members.set(name, value);
  const said = texts.map((part) => part.get('text')?.string()).filter(Boolean);
  members.set('text', rewrite(said.join('\n')));
  return parts.filter((part) => !isText(part)).toSpliced(Math.max(0, parts.findIndex(isText)), 0, toJson(members));
}

/** Members by which a provider adds an earlier conversation, files or tools of its own. */
const CONTEXT_MEMBERS = new Set(['cachedContent', 'cached_content', 'container', 'mcp_servers']);

/** For a call that must see nothing of the caller's conversation. */
export function withoutContext(native: NativeRequest): NativeRequest {
  return {
    ...native,
    members: new Map([...native.members].filter(([name]) => !CONTEXT_MEMBERS.has(name))),
    losses: native.losses.filter(({ failure }) => !CONTEXT_MEMBERS.has(failure.details.param ?? '')),
  };
}

/** One event of a provider's stream, as it came. */
export interface NativeEvent {
  name: string | undefined;
  data: string;
}

/** For a request that is about to go to a provider of another format. */
export function refuseLosses({ native, messages, params }: ChatRequest): void {
  if (!native?.losses.length) return;
  const kept = new Set([...messages, ...params.values()]);
  const loss = native.losses.find(({ within }) => !within || kept.has(within));
  if (loss) throw loss.failure;
}

/** The parameters that a node, transform or plugin has set, changed or removed. */
export function changedParams({ params }: ChatRequest, { converted }: NativeRequest): Set<string> {
  const names = [...params.keys(), ...converted.params.keys()];
  return new Set(names.filter((name) => params.get(name) !== converted.params.get(name)));
}
