/** One spelling for a call, whichever client wrote it. */
import type { Json } from '../../base/json/json.ts';
import { sortedMembers } from '../../base/json/sorted-members.ts';
import { write } from '../../base/json/write.ts';

/** They say who asks, or how the answer travels, and do not shape it. */
const INCIDENTAL = new Set(['stream_options', 'user', 'metadata', 'store', 'prompt_cache_key', 'safety_identifier']);
const STRING_OR_SPACE = /"[^"\\]*(?:\\.[^"\\]*)*"|\s+/g;

// A request's draws are settled by its messages, and each of its calls may send them again.
const knownMessages = new WeakMap<Json, string>();

export function messagesText(messages: readonly Json[]): string {
  const texts = messages.map((message) => {
    const text = knownMessages.get(message) ?? callText(sortedMembers(message.members()));
    knownMessages.set(message, text);
    return text;
  });
  return `[${texts}]`;
}

export const shapingParams = (params: ReadonlyMap<string, Json> = new Map()) =>
  sortedMembers([...params].filter(([name, { type }]) => !INCIDENTAL.has(name) && type !== 'null'));

/** Compact JSON with no needless escape. Numbers keep their spelling. */
export function callText(value: unknown): string {
  return write(value)
    .toString()
    .replace(STRING_OR_SPACE, (found) => {
      if (found[0] !== '"') return '';
      return /\\[u/]/.test(found) ? JSON.stringify(JSON.parse(found)) : found;
    });
}
