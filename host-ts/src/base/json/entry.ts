/** The cells of a value's entry on a tape. This file imports nothing, so that the build can put these numbers in place. */

/**
 * Of a member: where its key starts. For one of the `WORDS` it is the bitwise complement of that word's index, and for a
 * key with an escape it is `ESCAPED` less the start.
 */
export const KEY = 0;
export const START = 1;
export const END = 2;
/**
 * Of a container: how many cells it and its contents take. Of a string: the negative of twice the bytes that its escapes
 * add, less one if any is `\u` or `\/`, which have other spellings. Otherwise zero.
 */
export const EXTENT = 3;
/** How many cells an entry has. */
export const ENTRY = 4;

export const ESCAPED = -128;
