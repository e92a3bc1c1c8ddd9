import { hash } from 'node:crypto';

/** A number in [0, 1) that depends on the text alone, for a draw that must be the same in every run. */
export const shareOf = (text: string) => Number.parseInt(hash('sha1', text).slice(0, 8), 16) / 2 ** 32;
