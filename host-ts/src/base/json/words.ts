/** The keys and names that every message of a conversation repeats. Finding one here makes no new string to hash and compare. */
import { isSameSpan, viewOf } from './bytes.ts';

const LIST = `role content type text id name input arguments function tool_calls tool_call_id tool_use tool_use_id tool_result
  user assistant system tool model messages cache_control is_error thinking signature call_id output message function_call
  function_call_output input_text output_text parts functionCall functionResponse args response stream choices usage status
  reasoning summary reasoning_content thoughtSignature`;

// As an object's keys they are the very strings that stand in the code, so comparing one with such a string reads neither.
// A tape can name 127 of them, and a test checks that no two have the same slot.
export const WORDS = Object.keys(Object.fromEntries(LIST.split(/\s+/).map((word) => [word, true])));
export const NO_WORD = -1;

const SLOTS = 1024;
/** The room that each word's literal has in `literals`. */
const ROOM = 32;
const slotOf = (size: number, middle: number, last: number) => (size * 97 + middle * 37 + last) & (SLOTS - 1);

const literals = viewOf(Buffer.from(WORDS.map((word) => `"${word}"`.padEnd(ROOM)).join('')));
const table = new Int8Array(SLOTS).fill(NO_WORD);
for (const [index, word] of WORDS.entries())
  table[slotOf(word.length + 2, word.charCodeAt(word.length >> 1), word.charCodeAt(word.length - 1))] = index;

/** The index of the word that the string literal in `[start, end)` spells without escapes. */
export function wordAt(view: DataView, start: number, end: number): number {
  const size = end - start;
  const index = table[slotOf(size, view.getUint8(start + (size >> 1)), view.getUint8(end - 2))] as number;
  return index !== NO_WORD && size <= ROOM && isSameSpan(view, start, literals, index * ROOM, size) ? index : NO_WORD;
}
