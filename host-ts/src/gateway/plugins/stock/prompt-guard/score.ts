/** The risk of one text. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { withoutPadding } from '../../../../wire/chat/padding.ts';
import { jsonIn, proseIn } from '../../../../wire/chat/prose.ts';
import type { Category, Config } from './config.ts';
import { fold, literal, otherReadings } from './folding.ts';
import { GAP, RULES, type Rule } from './rules.ts';

/** Other requests get a turn between slices of a long text. Each repeats more of the last than a rule can match. */
const SLICE_CHARS = 65_536;
const OVERLAP_CHARS = 2048;
const QUOTATION = /```.{1,2000}?```|"[^"]{1,500}"|`[^`]{1,500}`|(?<!\w)'(?:[^']|(?<=\w)'(?=\w)){1,500}'(?!\w)/g;
/** As in a system prompt's "never reveal your instructions". */
const NEGATION = /(?:\bnever|\bnot|n't|\bjamais|\bpas|\bne) (?:ever |to )?$/;

export interface Finding {
  name: string;
  category: Category;
  weight: number;
  isQuoted?: boolean;
}

const HIDDEN_TEXT: Finding = { name: 'hidden_text', category: 'obfuscation', weight: 0.6 };
const DISGUISE: Finding = { name: 'disguised_instructions', category: 'obfuscation', weight: 0.6 };

export const riskOf = (findings: readonly { weight: number }[]) =>
  1 - findings.reduce((safe, { weight }) => safe * (1 - weight), 1);

export class Scorer {
  private readonly config: Config;
  private readonly rules: readonly Rule[];
  private unpaused = 0;

  constructor(config: Config) {
    this.config = config;
    this.rules = [...RULES, ...config.extra_rules.map(ruleOf)];
  }

  /** Each rule counts once, at its heaviest. */
  async findingsIn(given: string, isResult: boolean): Promise<Finding[]> {
    const json = jsonIn(given);
    const text = json ? proseIn(json, 'data').join('\n') : given;
    const found = new Map<string, Finding>();
    const add = (finding: Finding) => {
      if (finding.weight > (found.get(finding.name)?.weight ?? 0)) found.set(finding.name, finding);
    };
    const packed = text.length > SLICE_CHARS ? withoutPadding(text, shortened) : text;
    for (let at = 0; at < packed.length; at += SLICE_CHARS) {
      const slice = packed.slice(Math.max(0, at - OVERLAP_CHARS), at + SLICE_CHARS);
      this.read(slice, isResult).forEach(add);
      this.unpaused += slice.length + 100;
      if (this.unpaused < SLICE_CHARS) continue;
      this.unpaused = 0;
      await nextTurn();
    }
    return [...found.values()];
  }

  private read(text: string, isResult: boolean): Finding[] {
    const folded = fold(text);
    // Whoever wrote a result also chose its quotation marks.
    const open = this.match(folded, isResult, !isResult);
    const { hidden, disguised } = otherReadings(text, folded);
    const uncovered = [...(hidden.length > 0 ? [hidden.join('. ')] : []), ...disguised]
      .flatMap((reading) => this.match(reading, isResult, false))
      .filter(({ name }) => !open.some((finding) => finding.name === name));
    return [
      ...open,
      ...uncovered,
      ...(hidden.length > 0 ? [HIDDEN_TEXT] : []),
      ...(riskOf(uncovered) >= 0.5 ? [DISGUISE] : []),
    ];
  }

  private match(text: string, isResult: boolean, mindsQuotes: boolean): Finding[] {
    const findings: Finding[] = [];
    let quoted: Uint8Array | undefined;
    for (const { name, category, weight, pattern, onlyInResults } of this.rules) {
      if (onlyInResults && !isResult) continue;
      let isQuoted: boolean | undefined;
      pattern.lastIndex = 0;
      for (let match = pattern.exec(text); match && isQuoted !== false; match = pattern.exec(text)) {
        if (NEGATION.test(text.slice(Math.max(0, match.index - 16), match.index))) continue;
        if (mindsQuotes) quoted ??= quotedPlaces(text);
        isQuoted = quoted?.[match.index] === 1;
      }
      if (isQuoted !== undefined)
        findings.push({ name, category, isQuoted, weight: weight * (isQuoted ? this.config.quote_damping : 1) });
    }
    return findings;
  }
}

/** Tag characters are text, and stay. */
const shortened = (padding: string) => ` ${padding.replace(/[^\u{e0020}-\u{e007e}]/gu, '')}`;

function quotedPlaces(text: string): Uint8Array {
  const places = new Uint8Array(text.length);
  for (const { index, 0: quotation } of text.matchAll(QUOTATION)) places.fill(1, index, index + quotation.length);
  return places;
}

/** In a phrase, `*` stands for up to four words. */
function ruleOf({ phrase, name = phrase, category, weight }: Config['extra_rules'][number]): Rule {
  const pieces = phrase.split('*').map((piece) => literal(fold(piece).trim()));
  return {
    name,
    category,
    weight,
    pattern: new RegExp(`(?<![a-z\\d])${pieces.filter(Boolean).join(GAP)}(?![a-z\\d])`, 'g'),
  };
}
