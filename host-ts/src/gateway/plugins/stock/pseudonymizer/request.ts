/** Masks the text of a request's messages. The gateway shows it every other text as each call leaves. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Json } from '../../../../base/json/json.ts';
import { jsonIn, mapProse, proseIn } from '../../../../wire/chat/prose.ts';
import type { PlainObject, PluginContext, PluginRequest } from '../../define.ts';
import { isPlainObject } from '../../plain.ts';
import { isUnreadable } from './attachments.ts';
import type { Config } from './config.ts';
import { type Joined, rejoinCutValues } from './cut-values.ts';
import { Masker } from './masker.ts';
import { TOKEN, Vault } from './vault.ts';

const INSTRUCTION =
  'Words such as EMAIL_0123456789 or PER_abcdef0123 stand for private values. Treat each as the real value, and copy it exactly wherever you need that value, in tool calls too.';
const REMOVED = { type: 'text', text: '[An attachment was removed.]' };
/** Stands between the strings of a text that is JSON, so that a rule can see the name before a value. */
const BORDER = '\n\u2042\n';
const CHARS_PER_STEP = 1000;

const maskers = new WeakMap<Config, Masker>();

/** An object, and its member that holds a text. */
type Place = [holder: PlainObject, member: string];

/** Edits the request in place. */
export async function maskRequest({ messages }: PluginRequest, context: PluginContext<Config>): Promise<void> {
  const { config, state } = context;
  const masker = maskers.get(config) ?? new Masker(config);
  maskers.set(config, masker);
  state.vault ??= new Vault(context.digest);
  // No other kind of call sends attachments on.
  if (context.facts.operation === 'chat') for (const message of messages) settleAttachments(message, context);
  const joined = new Map<PlainObject, Joined[]>();
  for (const message of messages) {
    const parts = placesIn(message).map(([part]) => part);
    if (parts.length < 2) continue;
    const found = await rejoinCutValues(message, parts, (text) => masker.detect(text, context));
    for (const [part, values] of found) joined.set(part, values);
  }
  const places = messages.flatMap(placesIn);
  const texts = places.map(([holder, member]) => holder[member] as string);
  const readings: Reading[] = [];
  for (const text of texts) {
    if (masker.isDue(text.length / CHARS_PER_STEP)) await nextTurn();
    readings.push(readingOf(text));
  }
  context.hold(readings.reduce((bytes, { shown }, at) => bytes + (shown === texts[at] ? 0 : 2 * shown.length), 0));
  const vault = state.vault as Vault;
  for (const [at, text] of texts.entries()) if (readings[at]?.shown !== text) vault.sources.push(text);
  for (const text of messages.flatMap(argumentsIn)) vault.sources.push(text);
  const masked = await masker.mask(
    readings.map(({ shown }) => shown),
    places.map(([holder]) => joined.get(holder)),
    vault,
    context,
  );
  for (const [at, [holder, member]] of places.entries()) {
    const { shown, writeBack } = readings[at] as Reading;
    if (masked[at] === shown) continue;
    if (masker.isDue(shown.length / CHARS_PER_STEP)) await nextTurn();
    holder[member] = writeBack(masked[at] as string);
  }
  if (config.inject_instruction && config.strategy !== 'redact') addInstruction(messages);
}

function settleAttachments(message: PlainObject, { config, refuse }: PluginContext<Config>): void {
  const parts = [message.content ?? []].flat();
  if (!parts.some(isUnreadable)) return;
  if (config.unsupported_attachments === 'block')
    refuse('The request holds an attachment that cannot be checked for personal data. Send its content as text.');
  message.content = parts.map((part) => (isUnreadable(part) ? { ...REMOVED } : part));
}

function placesIn(message: PlainObject): Place[] {
  const { content } = message;
  if (typeof content === 'string') return [[message, 'content']];
  const parts = Array.isArray(content) ? content.filter((part): part is PlainObject => isPlainObject(part)) : [];
  return parts.filter(({ type, text }) => type === 'text' && typeof text === 'string').map((part) => [part, 'text']);
}

function argumentsIn({ tool_calls }: PlainObject): string[] {
  const calls = Array.isArray(tool_calls) ? tool_calls : [];
  return calls.map((call) => Object(Object(call).function).arguments).filter((text) => typeof text === 'string');
}

interface Reading {
  shown: string;
  writeBack(masked: string): string;
}

/** JSON is read string by string, since an escape can hide a value, and an edit of the whole could break it. */
function readingOf(text: string): Reading {
  const parsed = jsonIn(text);
  if (!parsed) return { shown: text, writeBack: (masked) => masked };
  // Without the index of its values, which would be kept for as long as the masking takes.
  const json = new Json(parsed.bytes, parsed.start, parsed.end);
  const strings = proseIn(json, 'data');
  const writeBack = (masked: string) => {
    const pieces = masked.split(BORDER);
    let at = 0;
    const next = (before: string) => {
      if (!before.includes(BORDER)) return pieces[at++] ?? '';
      const from = at;
      at += before.split(BORDER).length;
      return pieces.slice(from, at).join(BORDER);
    };
    return mapProse(json, 'data', { text: next }).text();
  };
  return { shown: strings.join(BORDER), writeBack };
}

/** It goes before the turn that brought the first token, so what a provider has cached of earlier turns stays valid. */
function addInstruction(messages: PlainObject[]): void {
  const holdsToken = (message: PlainObject) =>
    placesIn(message).some(([holder, member]) => (holder[member] as string).search(TOKEN) >= 0);
  const first = messages.findIndex(holdsToken);
  if (first < 0) return;
  const leading = messages.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  const turn = messages.findLastIndex(
    ({ role }, at) => at <= first && role === 'user' && messages[at - 1]?.role === 'assistant',
  );
  // Many models take no system message once the conversation has begun.
  messages.splice(Math.max(turn, leading, 0), 0, { role: turn < 0 ? 'system' : 'user', content: INSTRUCTION });
}
