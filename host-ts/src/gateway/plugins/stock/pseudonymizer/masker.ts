/** Finds the values in texts, and puts tokens in their places. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ZodError } from 'zod';
import { type Unescaped, unescaped } from '../../../../wire/chat/unicode-escapes.ts';
import type { PluginContext } from '../../define.ts';
import type { Config, Span, Type } from './config.ts';
import type { Joined } from './cut-values.ts';
import type { Detector } from './detector.ts';
import { KnownValues } from './known-values.ts';
import { PATTERNS } from './patterns.ts';
import { Recognizer } from './recognizer.ts';
import { SECRETS } from './secrets.ts';
import { isSecret, TOKEN, type Vault } from './vault.ts';

/** Other requests get a turn after this many candidates, or as many thousands of characters. */
const STEPS_IN_A_TURN = 500;
/** What starting a search costs, so that many short texts take turns too. */
const CHARS_PER_SEARCH = 500;
/** Its span, its token and its entries in the vault. */
const BYTES_PER_FINDING = 320;
/** The longest value that may start inside a candidate that was none. */
const RETRIED_CHARS = 64;
/** Bounds the ways in which known values can go on from one word. */
const MAX_KNOWN_CHARS = 80;
/** A value comes back into JSON text as it is, so it holds nothing that would need an escape there. */
const PLAIN_RUN = /[^"\\\p{Cc}\u2042]+/gu;
/** The marks between joined texts stay, with their line breaks, or the texts could not be told apart again. */
const WITHIN_MARKS = /[^\n\u2042](?:[^\u2042]*[^\n\u2042])?/g;
/** A rule finds these wherever they stand. */
const FOUND_BY_FORM = new Set<Type>(['EMAIL', 'IBAN', 'CARD', 'IPV4', 'IPV6', 'SIRET', 'API_KEY', 'JWT', 'TERM']);

/** Tells whether the value is of those that are masked wherever they stand from now on. */
function remember(vault: Vault, value: string, type: Span['type']): boolean {
  if (!type || FOUND_BY_FORM.has(type) || value.length <= 2 || value.length > MAX_KNOWN_CHARS) return false;
  vault.seen.add(value, type);
  return true;
}

export class Masker {
  private readonly config: Config;
  private readonly detectors: readonly Detector[];
  private readonly terms = new KnownValues(true);
  private readonly recognizer: Recognizer | undefined;
  private steps = 0;

  constructor(config: Config) {
    const detectors = [
      ...(config.builtin_secret_patterns ? SECRETS : []),
      ...(config.builtin_regex_patterns ? PATTERNS : []),
    ];
    this.config = config;
    this.detectors = detectors.filter(({ type }) => !(config.skip_types as Type[]).includes(type));
    this.recognizer = config.analyzer_url ? new Recognizer(config) : undefined;
    for (const term of config.blocklist)
      for (const form of ['NFC', 'NFD']) this.terms.add(term.normalize(form), 'TERM');
  }

  /** In order, so that a later text never changes what an earlier one becomes. */
  async mask(
    written: readonly string[],
    joined: readonly (readonly Joined[] | undefined)[],
    vault: Vault,
    context: PluginContext<Config>,
  ): Promise<string[]> {
    const readings = written.map(unescaped);
    const texts = readings.map(({ text }) => text);
    const names = await this.recognizer?.spansIn(texts, context).catch((cause) => {
      context.signal.throwIfAborted();
      const why = cause.cause?.code ?? (cause instanceof ZodError ? 'its answer is malformed' : cause.message);
      return context.refuse(`The request was not sent, since the recognizer of names failed: ${why}`, {
        unavailable: true,
      });
    });
    const masked: string[] = [];
    for (const [at, text] of texts.entries()) {
      const found = (await this.detect(text, context)).concat(names?.[at] ?? []);
      for (const { start, end, type } of found)
        if (remember(vault, text.slice(start, end), type) && this.isDue()) await nextTurn();
      for (const { value, type } of joined[at] ?? [])
        if (remember(vault, value, type) && this.isDue()) await nextTurn();
      await this.addKnown(found, vault.seen, text, context);
      const original = written[at] as string;
      masked.push(found.length > 0 ? await this.replace(original, readings[at] as Unescaped, found, vault) : original);
    }
    return masked;
  }

  /** Counts a step, and tells whether other requests are to have a turn now. */
  isDue(steps = 1): boolean {
    this.steps += steps;
    if (this.steps <= STEPS_IN_A_TURN) return false;
    this.steps = 0;
    return true;
  }

  private async addKnown(found: Span[], known: KnownValues, text: string, { hold }: PluginContext<Config>) {
    for (const span of known.spansIn(text)) {
      if (span) {
        hold(BYTES_PER_FINDING);
        found.push(span);
      }
      if (this.isDue()) await nextTurn();
    }
  }

  /** What the patterns and the blocklist find. */
  async detect(text: string, context: PluginContext<Config>): Promise<Span[]> {
    const spans: Span[] = [];
    for (const { type, pattern, lengthOf } of this.detectors) {
      if (this.isDue((text.length + CHARS_PER_SEARCH) / 10_000)) await nextTurn();
      for (let from = 0; ; ) {
        pattern.lastIndex = from;
        const match = pattern.exec(text);
        if (!match) break;
        const end = match.index + match[0].length;
        const start = match.groups?.before
          ? match.index - match.groups.before.length
          : end - (match[1] ?? match[0]).length;
        const candidate = text.slice(start, end);
        const length = lengthOf ? lengthOf(candidate, text, start) : candidate.length;
        if (length > 0) {
          context.hold(BYTES_PER_FINDING);
          spans.push({ start, end: start + length, type });
        }
        // What fails may still hold a value that starts later.
        from = length > 0 ? Math.max(start + length, match.index + 1) : Math.max(match.index + 1, end - RETRIED_CHARS);
        if (this.isDue()) await nextTurn();
      }
    }
    await this.addKnown(spans, this.terms, text, context);
    return spans;
  }

  /** Outside the values, escapes stay as they were written. */
  private async replace(written: string, { text, placeOf }: Unescaped, spans: Span[], vault: Vault): Promise<string> {
    for (const { index, 0: token } of text.matchAll(TOKEN))
      spans.push({ start: index, end: index + token.length, type: undefined });
    const pieces: string[] = [];
    let [at, copiedTo] = [0, 0];
    // A token that was there already goes before a finding of the same extent.
    spans.sort((a, b) => a.start - b.start || b.end - a.end || Number(!b.type) - Number(!a.type));
    for (const { start, end, type } of spans) {
      const from = Math.max(at, start);
      if (from >= end) continue;
      at = end;
      if (!type) continue;
      pieces.push(written.slice(copiedTo, placeOf(from)), this.standIn(text.slice(from, end), type, vault));
      copiedTo = placeOf(end);
      if (this.isDue()) await nextTurn();
    }
    return pieces.join('') + written.slice(copiedTo);
  }

  private standIn(value: string, type: Type, vault: Vault): string {
    if (this.config.strategy === 'redact') return value.replace(WITHIN_MARKS, `[${type}]`);
    return value.replace(isSecret(type) ? WITHIN_MARKS : PLAIN_RUN, (run) => vault.tokenOf(run, type));
  }
}
