import type { Span, Type } from './config.ts';

const STARTS_IN_WORD = /^[\p{L}\p{M}\p{N}]/u;
/** These are written without spaces, so each character may start a value. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const SPACED = `(?!${UNSPACED.source})[\\p{L}\\p{M}\\p{N}]`;
const UNIT = new RegExp(`${UNSPACED.source}|(?<!${SPACED})(?:${SPACED})+`, 'u');
const UNIT_HERE = new RegExp(UNIT, 'uy');
const WORDS_IN_A_STEP = 64;
const ASCII = 0x80;
const LOWER_CASE = 0x20;

/** Finds given values as whole words, in one pass however many there are. */
export class KnownValues {
  private readonly types = new Map<string, Type>();
  /** By a first word: how far before it a value starts, and how long the value is. */
  private readonly shapes = new Map<string, Map<string, [before: number, length: number]>>();
  /** Which ASCII characters, in lower case, begin a first word. Most words are passed over by this alone. */
  private readonly initials: boolean[] = new Array(ASCII).fill(false);
  private readonly fold: (text: string) => string;

  constructor(ignoresCase: boolean) {
    this.fold = ignoresCase ? (text) => text.toLowerCase() : (text) => text;
  }

  add(value: string, type: Type): void {
    const first = UNIT.exec(value);
    if (!first || this.types.has(this.fold(value))) return;
    this.types.set(this.fold(value), type);
    const initial = this.fold(first[0]).charCodeAt(0);
    if (initial < ASCII) this.initials[initial | LOWER_CASE] = true;
    const shapes = this.shapes.get(this.fold(first[0])) ?? new Map();
    this.shapes.set(this.fold(first[0]), shapes.set(`${first.index} ${value.length}`, [first.index, value.length]));
  }

  /** Gives undefined now and then, so that a long search can be paused. */
  *spansIn(text: string): Generator<Span | undefined> {
    if (this.types.size === 0) return;
    for (let index = 0, words = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < ASCII && !this.initials[code | LOWER_CASE]) continue;
      UNIT_HERE.lastIndex = index;
      if (!UNIT_HERE.test(text)) continue;
      const word = text.slice(index, UNIT_HERE.lastIndex);
      if (++words % WORDS_IN_A_STEP === 0) yield undefined;
      for (const [before, length] of this.shapes.get(this.fold(word))?.values() ?? []) {
        const [start, end] = [index - before, index - before + length];
        const type = start >= 0 && this.types.get(this.fold(text.slice(start, end)));
        const next = text.slice(end, end + 2);
        if (type && (!STARTS_IN_WORD.test(next) || UNSPACED.test(text.slice(end - 1, end + 1))))
          yield { start, end, type };
      }
      index += word.length - 1;
    }
  }
}
