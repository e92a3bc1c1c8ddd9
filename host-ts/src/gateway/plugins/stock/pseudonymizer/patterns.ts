/** Values that have a form, and most of them a checksum. */
import { isIPv4, isIPv6 } from 'node:net';
import validator from 'validator';
import { type Detector, longestStart, whole } from './detector.ts';
import { PHONES } from './phones.ts';

const { isCreditCard, isIBAN, isLuhnNumber } = validator;
const SAYS_COMPANY = /sire[nt]|\brcs\b|\btva\b|insee|immatricul|soci[eé]t[eé]|entreprise|company/i;

/** One number in ten has the checksum, so bare digits also need a word before them, or a SIRET's second checksum. */
const companyNumber = whole((candidate, text, start) => {
  const digits = candidate.replace(/\s/g, '');
  if (!/[1-9]/.test(digits) || !isLuhnNumber(digits)) return false;
  if (digits !== candidate || (digits.length > 9 && isLuhnNumber(digits.slice(0, 9)))) return true;
  return SAYS_COMPANY.test(text.slice(Math.max(0, start - 40), start));
});

const DOMAIN = /(?:[\p{L}\p{M}\p{N}_-]{1,63}\.){1,8}(?:xn--[a-z\d-]{2,59}|\p{L}{2,63})/u;
/** The letter of an escape such as \n is no part of the address. */
const MAILBOX = /(?!(?<=\\)[nrt])[\p{L}\p{N}_][\p{L}\p{M}\p{N}._%+'-]{0,63}|"[\p{L}\p{N}][^"\\\n]{0,61}"/u;

export const PATTERNS: readonly Detector[] = [
  {
    type: 'EMAIL',
    // It starts at the "@", which is rare, and looks back.
    pattern: new RegExp(`(?:@|%40)(?<=(?<before>${MAILBOX.source})(?:@|%40))${DOMAIN.source}`, 'gu'),
  },
  {
    type: 'IBAN',
    pattern: /\b[a-z]{2}\d\d(?:[ \u00a0\u202f-]?[a-z\d]){11,31}/gi,
    lengthOf: (candidate) => longestStart(candidate, (iban) => iban.length >= 15 && isIBAN(iban)),
  },
  {
    type: 'CARD',
    pattern: /\b(?<!\d\.)[2-6]\d{3}(?:[ \u00a0\u202f.-]?\d{3,6}){2,5}\b/g,
    lengthOf: (candidate) => longestStart(candidate, (card) => card.length >= 13 && isCreditCard(card)),
  },
  { type: 'SIRET', pattern: /\b(?<!\d[.,])\d{3}\s?\d{3}\s?\d{3}\s?\d{5}\b/g, lengthOf: companyNumber },
  {
    type: 'SIREN',
    pattern: /\b(?<!\d[., ])\d{3}(?:\d{6}|[ \u00a0\u202f]\d{3}[ \u00a0\u202f]\d{3})\b(?![., ]\d)/g,
    lengthOf: companyNumber,
  },
  {
    type: 'IPV4',
    pattern: /\b(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}\b(?!\.\d)/g,
    lengthOf: whole((address) => isIPv4(address) && !/^(127|0|255)\./.test(address)),
  },
  {
    type: 'IPV6',
    pattern: /\b[\da-f]{4}(?::[\da-f]{0,4}){2,7}(?:(?:\.\d{1,3}){3})?(?!\w)/gi,
    lengthOf: (candidate) => {
      const address = candidate.replace(/(?<!:):$/, '');
      return /\d/.test(address) && isIPv6(address) ? address.length : 0;
    },
  },
  ...PHONES,
];
