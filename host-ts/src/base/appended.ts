/** `push` onto an empty array takes room for seventeen items, which adds up where thousands of lists have only one. */
export function appended<Item>(list: Item[] | undefined, item: Item): Item[] {
  if (list === undefined || list.length === 0) return [item];
  list.push(item);
  return list;
}
