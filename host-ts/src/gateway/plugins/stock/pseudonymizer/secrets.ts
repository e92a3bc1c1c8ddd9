/** Credentials. They never come back in a reply, so these rules leave alone what only names one, as code does. */
import { type Detector, whole } from './detector.ts';

/** The forms in which vendors issue their keys. */
const KEYS = {
  'OpenAI, Anthropic, OpenRouter and others': /sk-[\w-]{20,}/,
  Stripe: /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}/,
  AWS: /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  Google: /AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}/,
  GitHub: /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,}/,
  GitLab: /glpat-[\w-]{20,}/,
  Slack: /(?:xox[abeprs]|xapp)-[A-Za-z\d-]{10,}/,
  SendGrid: /SG\.[\w-]{20,24}\.[\w-]{40,}/,
  'npm, Hugging Face, Groq and Replicate': /(?:npm|hf|gsk|r8)_[A-Za-z\d]{30,}/,
  'PyPI, xAI and Perplexity': /(?:pypi|xai|pplx)-[\w-]{40,}/,
  'DigitalOcean and Shopify': /(?:do[opr]_v1|shp(?:at|ca|pa|ss))_[a-f\d]{32,}/,
};

const NAMES = /pass(?:word|wd|phrase)|pwd|mot de passe|secret|token|(?:api|access|account|secret|private)[ _-]?key/;
const PLACEHOLDER = /^[$<{%*[]|\$\{|example|your|xxx|\.\.\./i;

const isMixed = (value: string) => /\d/.test(value) && /[a-z]/i.test(value) && !PLACEHOLDER.test(value);

/** In code, what follows an unquoted "=" or ":" is a variable, a type or a call. */
function isAssigned(value: string, text: string, start: number): boolean {
  const before = text.slice(Math.max(0, start - 3), start);
  if (/["'`]$/.test(before)) return isMixed(value);
  return isMixed(value) && before !== ' = ' && !/[(<[]|^[a-z_]\w*\.[a-z_]|^(?:Uint|Int|Float|Base|Sha)\d/i.test(value);
}

const IN_KEY = /[\w+/=\s\\:,.]|-(?!----)/.source;

export const SECRETS: readonly Detector[] = [
  {
    type: 'SECRET',
    // Only a key that has an end may run on through further strings of JSON, as a list of lines does.
    pattern: new RegExp(
      `-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:${IN_KEY}|\\u2042){0,16384}-----END [A-Z ]{0,40}-----|(?:${IN_KEY}){0,16384})`,
      'g',
    ),
  },
  {
    type: 'API_KEY',
    pattern: new RegExp(
      `(?<=^|[^\\w-]|\\\\n)(?:${Object.values(KEYS)
        .map(({ source }) => source)
        .join('|')})`,
      'g',
    ),
    lengthOf: whole((key) => /[\dA-Z]/.test(key)),
  },
  { type: 'JWT', pattern: /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*(?:\.[\w-]+){0,2}/g },
  {
    type: 'SECRET',
    pattern: /:\/\/[^\s:/@]{0,128}:([^\s/@]{1,256})(?=@)/g,
    lengthOf: whole((value) => !PLACEHOLDER.test(value)),
  },
  { type: 'SECRET', pattern: /\b(?:Bearer|Basic) ([\w.~+/-]{16,}=*)/g, lengthOf: whole(isMixed) },
  {
    type: 'SECRET',
    // The sign may also be the mark that stands between a name and its value when JSON is read string by string.
    pattern: new RegExp(
      `(?:${NAMES.source})(?:\\\\?["'])?(?:\\s?(?:=>|[:=\\u2042])| is| est)\\s?(?:\\\\?["'\`])?([^\\s"'\`\\\\,;&)]{7,255}[^\\s"'\`\\\\,;&).])`,
      'gi',
    ),
    lengthOf: whole(isAssigned),
  },
];
