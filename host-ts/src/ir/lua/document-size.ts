import { BACKSLASH, QUOTE, SPACE } from '../../base/json/bytes.ts';

const MAX_COMPACT_BYTES = 1024 * 1024;
const MAX_RAW_BYTES = 4 * MAX_COMPACT_BYTES;

/** Why a JSON document is too large to admit, if it is. Indentation does not count against the lower limit. */
export function sizeFault(document: Uint8Array): string | undefined {
  if (document.length <= MAX_COMPACT_BYTES) return undefined;
  if (document.length > MAX_RAW_BYTES)
    return `the document is larger than ${MAX_RAW_BYTES} bytes, white space included`;
  let blanks = 0;
  let isInString = false;
  for (let at = 0; at < document.length && at - blanks <= MAX_COMPACT_BYTES; at++) {
    const byte = document[at] as number;
    if (byte === QUOTE) isInString = !isInString;
    else if (byte === BACKSLASH) at++;
    else if (byte <= SPACE && !isInString) blanks++;
  }
  if (document.length - blanks <= MAX_COMPACT_BYTES) return undefined;
  return `the document is larger than ${MAX_COMPACT_BYTES} bytes, not counting white space`;
}
