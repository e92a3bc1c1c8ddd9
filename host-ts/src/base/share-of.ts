import { createHash } from 'node:crypto';

/** A number in [0, 1) that depends on the text alone, for a draw that must be the same in every run. */
export const shareOf = (text: string) => createHash('sha1').update(text).digest().readUInt32BE() / 2 ** 32;
