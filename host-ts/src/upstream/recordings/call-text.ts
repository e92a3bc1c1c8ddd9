/** One spelling for a call, whichever client wrote it. */
import { BACKSLASH, QUOTE, SPACE, skipSpace } from '../../base/json/bytes.ts';
import type { Json } from '../../base/json/json.ts';
import { skipString } from '../../base/json/skip.ts';
import { sortedMembers } from '../../base/json/sorted-members.ts';
import { write } from '../../base/json/write.ts';

/** They say who asks, or how the answer travels, and do not shape it. */
const INCIDENTAL = new Set(['stream_options', 'user', 'metadata', 'store', 'prompt_cache_key', 'safety_identifier']);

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
  const bytes = write(value);
  const pieces: string[] = [];
  let from = 0;
  const replace = (start: number, end: number, text: string) => {
    pieces.push(bytes.toString('utf8', from, start), text);
    from = end;
  };
  let backslash = bytes.indexOf(BACKSLASH);
  for (let at = 0, end = 1; at < bytes.length; at = end++) {
    if ((bytes[at] as number) <= SPACE) {
      end = skipSpace(bytes, at);
      replace(at, end, '');
    } else if (bytes[at] === QUOTE) {
      end = skipString(bytes, at);
      if (backslash < 0 || backslash >= end) continue;
      backslash = bytes.indexOf(BACKSLASH, end);
      const literal = bytes.toString('utf8', at, end);
      if (/\\[u/]/.test(literal)) replace(at, end, JSON.stringify(JSON.parse(literal)));
    }
  }
  return pieces.join('') + bytes.toString('utf8', from);
}
