import { spend } from '../../base/json/work.ts';
import { jsonIn, proseIn } from './prose.ts';

const STEPS_PER_PIECE = 30;

/** Some texts, recognized also after a conversion has joined them, split them or parsed the JSON in them. */
export class KnownTexts {
  private readonly whole: ReadonlySet<string>;
  private knownPieces: Set<string> | undefined;

  constructor(texts: readonly string[]) {
    spend(STEPS_PER_PIECE * texts.length);
    this.whole = new Set(texts);
  }

  readonly has = (text: string): boolean =>
    this.whole.has(text) || this.pieces.has(text) || text.split('\n').every((line) => this.pieces.has(line));

  private get pieces(): ReadonlySet<string> {
    if (this.knownPieces) return this.knownPieces;
    const pieces = new Set(['']);
    for (const text of this.whole) {
      const json = jsonIn(text);
      const found = text.split('\n').concat(json ? proseIn(json, 'data') : []);
      spend(STEPS_PER_PIECE * found.length);
      for (const piece of found) pieces.add(piece);
    }
    this.knownPieces = pieces;
    return pieces;
  }
}
