import type { Json } from './json.ts';

/** By name, so that the order does not depend on who wrote them. */
export const sortedMembers = (members: Iterable<[string, Json]>) =>
  new Map([...members].sort(([a], [b]) => (a < b ? -1 : 1)));
