/** No name that we look for is longer, and changing the case of some letters takes 15 ms for each megabyte. */
const LONGEST_NAME = 256;

/** For a name that a caller wrote. One that is too long to be known stays as it is. */
export function lowerName<Name extends string | undefined>(name: Name): Name | string {
  return name === undefined || name.length > LONGEST_NAME ? name : name.toLowerCase();
}

/** The same as Go folds it, which takes "ſ" for "s". */
export const foldedName = (name: string) => (name.length > LONGEST_NAME ? name : name.toUpperCase().toLowerCase());
