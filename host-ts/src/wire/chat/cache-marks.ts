/** Claude caches a prompt only where the request marks it, and most clients set no marks. */
import { type Json, sizeOf } from '../../base/json/json.ts';
import { follows, toJson } from '../../base/json/write.ts';
import { type ChatRequest, hasRole } from './request.ts';

export const CACHE_MARK = toJson({ type: 'ephemeral' });

/** Less than this holds fewer tokens than any model caches. */
const LEAST_BYTES = 2048;
const NAME = '"cache_control"';
/** Not a tool's property of that name, nor a null. Inside a string the quotes would be escaped. */
const MARK_FOLLOWS = /^\s*:\s*\{[^{}]*"ephemeral"/;
const MARK_BYTES = 256;

/** Neighbouring values are searched as one, since starting a search takes longer than a short message does. */
function runsOf(values: readonly Json[]): Buffer[] {
  const runs: Buffer[] = [];
  let first = 0;
  values.forEach((value, at) => {
    if (follows(value, values[at + 1])) return;
    runs.push(value.bytes.subarray(values[first]?.start, value.end));
    first = at + 1;
  });
  return runs;
}

function holdsMark(bytes: Buffer): boolean {
  for (let at = bytes.indexOf(NAME); at >= 0; at = bytes.indexOf(NAME, at + 1)) {
    const start = at + NAME.length;
    if (MARK_FOLLOWS.test(bytes.toString('latin1', start, start + MARK_BYTES))) return true;
  }
  return false;
}

/**
 * Whether the request continues a conversation and sets no mark of its own. A first turn gets none: writing to the cache
 * costs extra, and nothing says that another will follow.
 */
export function wantsCacheMarks({ messages, params, native }: ChatRequest): boolean {
  if (sizeOf(messages) + sizeOf(params.values()) < LEAST_BYTES) return false;
  const asked = messages.findIndex((message) => hasRole(message, 'user'));
  const continues = messages.some(
    (message, at) => at > asked && at < messages.length - 1 && hasRole(message, 'assistant'),
  );
  if (!continues || (params.get('cache_control') ?? native?.members.get('cache_control'))?.orAbsent()) return false;
  return !runsOf([...messages, ...params.values(), ...(native?.members.values() ?? [])]).some(holdsMark);
}

/**
 * The last user turn, which the next request will find, and the one before, where the last request left its entry. The
 * API looks only 20 blocks back from a mark, and a turn of parallel tool calls can hold more.
 */
export function turnsToMark<Turn>(turns: readonly Turn[], isUsers: (turn: Turn) => boolean): number[] {
  const last = turns.findLastIndex(isUsers);
  return [turns.slice(0, Math.max(0, last)).findLastIndex(isUsers), last].filter((at) => at >= 0);
}
