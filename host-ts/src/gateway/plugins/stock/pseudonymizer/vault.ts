/** The tokens of one request. It holds only values that this request has brought, so no token can fetch another's. */
import type { TextPass } from '../../define.ts';
import { NAME_TYPES, PATTERN_TYPES, SECRET_TYPES, type Type } from './config.ts';
import { KnownValues } from './known-values.ts';
import { numbersIn, unquoting } from './numbers.ts';

const DIGITS = 10;
const TYPES = [...NAME_TYPES, ...PATTERN_TYPES, ...SECRET_TYPES, 'TERM'];

/** With no brackets it is valid in a URL, an identifier and the name of a property, and no format escapes it. */
export const TOKEN = new RegExp(`(?:${TYPES.join('|')})_[\\da-f]{${DIGITS}}`, 'g');

const LONGEST_TOKEN = Math.max(...TYPES.map(({ length }) => length)) + 1 + DIGITS;
const TOKEN_START = new RegExp(`[A-Z][A-Z\\d]{0,4}(?:_[\\da-f]{0,${DIGITS - 1}})?$`, 'y');

export const isSecret = (type: Type) => (SECRET_TYPES as readonly Type[]).includes(type);

export class Vault {
  /** What has been masked once is masked wherever it stands later, also where no rule would find it. */
  readonly seen = new KnownValues(false);
  /** The JSON texts that the values came from, as far as they are known to be JSON. */
  readonly sources: string[] = [];
  private numbers: Set<string> | undefined;
  private readonly digest: (text: string) => string;
  private readonly tokens = new Map<string, string>();
  private readonly values = new Map<string, string>();
  private readonly types = new Set<string>();

  constructor(digest: (text: string) => string) {
    this.digest = digest;
  }

  get isEmpty(): boolean {
    return this.values.size === 0;
  }

  /** It depends only on the value and the caller's key, so it is the same in every turn and on every replica. */
  tokenOf(value: string, type: Type): string {
    let token = this.tokens.get(value);
    for (let salt = ''; !token || this.values.get(token) !== value; salt += '\0') {
      token = `${type}_${this.digest(salt + value).slice(0, DIGITS)}`;
      if (isSecret(type)) return token;
      if (!this.values.has(token)) this.values.set(token, value);
    }
    this.tokens.set(value, token);
    this.types.add(`${type}_`);
    return token;
  }

  /** For a tool call's arguments, in which a value is a number again if the request had it as one. */
  restoringJson(): TextPass {
    const hasDigits = this.numbers || [...this.tokens.keys()].some((value) => /^\d+$/.test(value));
    if (hasDigits) this.numbers ??= new Set([...numbersIn(this.sources)].filter((digits) => this.tokens.has(digits)));
    return this.numbers?.size ? unquoting(this.restoring(), this.numbers) : this.restoring();
  }

  /** Holds back only an end that may be the start of a token. */
  restoring(): TextPass {
    let held = '';
    const write = (piece: string) => {
      const text = held + piece;
      let restoredTo = 0;
      for (const { index, 0: token } of text.matchAll(TOKEN)) restoredTo = index + token.length;
      const cut = this.startOfToken(text, restoredTo);
      held = text.slice(cut);
      return text.slice(0, cut).replace(TOKEN, (token) => this.values.get(token) ?? token);
    };
    return { write, end: () => held };
  }

  private startOfToken(text: string, earliest: number): number {
    for (let at = Math.max(earliest, text.length - LONGEST_TOKEN); at < text.length; at++) {
      TOKEN_START.lastIndex = at;
      if (!TOKEN_START.test(text)) continue;
      const tail = text.slice(at);
      for (const type of this.types) if (type.startsWith(tail) || tail.startsWith(type)) return at;
    }
    return text.length;
  }
}
