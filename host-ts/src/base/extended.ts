/**
 * `{ ...base, ...more }`, for code that every request of a feature runs. On Node 20 a spread that gains a member gets a
 * shape of its own each time, which takes ten times as long and slows every function that reads it.
 */
export const extended = <Base extends object, More extends object>(base: Base, more: More) =>
  Object.assign({}, base, more) as Omit<Base, keyof More> & More;
