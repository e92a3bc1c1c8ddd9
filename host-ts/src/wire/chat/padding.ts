// An unbounded run overflows the stack of the regular expression's engine.
const LONGEST_RUN = 65_536;
const PADDING = new RegExp(`[\\s\\p{Default_Ignorable_Code_Point}]{33,${LONGEST_RUN}}`, 'gu');

/** Shortens long runs of blanks, which would push the words of one phrase apart. */
export function withoutPadding(text: string, shorten: (run: string) => string = () => ' '): string {
  const shorter = text.replace(PADDING, shorten);
  return text.length - shorter.length > LONGEST_RUN ? shorter.replace(PADDING, shorten) : shorter;
}
