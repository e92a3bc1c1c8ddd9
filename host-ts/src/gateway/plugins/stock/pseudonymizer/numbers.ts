/** A token must be a string, so a value that was a JSON number needs its quotes taken off again when it comes back. */
import type { TextPass } from '../../define.ts';

const NUMBER_IN_JSON = /[:,[]\s{0,40}(\d{7,19})(?=\s{0,40}[,\]}])/g;
const QUOTED_DIGITS = /(?<!\\)"(\d{7,19})"(?=\s*[,\]}])/g;
const UNDECIDED_END = /(?<!\\)"(?:\d{0,19}|\d{7,19}"\s{0,40})$/;
const LONGEST_END = 64;

export function numbersIn(texts: readonly string[]): Set<string> {
  const numbers = new Set<string>();
  for (const text of texts) for (const [, digits] of text.matchAll(NUMBER_IN_JSON)) numbers.add(digits as string);
  return numbers;
}

/** For JSON text in which the values have been restored. */
export function unquoting(restoring: TextPass, numbers: ReadonlySet<string>): TextPass {
  let held = '';
  const unquoted = (text: string) => text.replace(QUOTED_DIGITS, (all, digits) => (numbers.has(digits) ? digits : all));
  return {
    write(piece) {
      const text = held + restoring.write(piece);
      held = UNDECIDED_END.exec(text.slice(-LONGEST_END))?.[0] ?? '';
      // A backslash stays with the quote that it may escape.
      if (!held && text.endsWith('\\')) held = '\\';
      return unquoted(text.slice(0, text.length - held.length));
    },
    end: () => unquoted(held + restoring.end()),
  };
}
