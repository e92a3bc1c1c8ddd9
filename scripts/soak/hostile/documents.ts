/** Flows and policies for both tenants. */
export const policyOf = (predicate: unknown, transform: unknown = ['id']) => [
  'policy',
  predicate,
  ['neg', ['field', 'price_in']],
  ['argmax'],
  transform,
  ['always', { action: 'next_candidate' }],
];

export const llm = (family: string, inputs: string[], options = {}) => ({
  kind: 'llm',
  system: '',
  policy: policyOf(['family_eq', family]),
  inputs,
  ...options,
});

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

/** From the node `in` through `nodes`, whose last is the result. */
export function flowOf(nodes: [label: string, node: object][]) {
  const out = { kind: 'output', inputs: [nodes.at(-1)?.[0]] };
  return ['flow', { in: { kind: 'input' }, ...Object.fromEntries(nodes), out }];
}

/** Each node reads the one before. */
export const chainOf = (count: number, make: (inputs: string[], index: number) => object) =>
  flowOf(times(count, (index) => [`n${index}`, make([index ? `n${index - 1}` : 'in'], index)]));

/** Nodes side by side, which calls of `family` then merge. */
export function fanOf(count: number, family: string, make: (index: number) => object) {
  const nodes = times(count, (index): [string, object] => [`n${index}`, make(index)]);
  const labels = nodes.map(([label]) => label);
  const merges = times(Math.ceil(count / 32), (index): [string, object] => [
    `m${index}`,
    llm(family, labels.slice(32 * index, 32 * index + 32)),
  ]);
  const last = llm(
    family,
    merges.map(([label]) => label),
  );
  return flowOf([...nodes, ...merges, ['last', last]]);
}

/** Runs `node` for every item of the input, `depth` times over and all at once. At depth 1 it reads the whole input. */
export function mapsOf(items: number, node: object, depth = 2) {
  const mapOf = (inner: object) => ({
    kind: 'map',
    inputs: ['in'],
    max_items: items,
    concurrency: items,
    on_error: 'input',
    flow: { item: { kind: 'input' }, inner, done: { kind: 'output', inputs: ['inner'] } },
  });
  return flowOf([
    ['maps', depth === 2 ? mapOf(mapOf({ ...node, inputs: ['item'] })) : mapOf({ ...node, inputs: ['in'] })],
  ]);
}

export const user = (content: unknown) => [{ role: 'user', content }];

/** The model whose requests pass the stock guard and the stock mask. */
export const SCREENED = 'screened';

export function screening() {
  const plugin = (id: string, pluginName: string, config: object) => ({
    id,
    type: 'plugin',
    data: { pluginName, config },
  });
  const nodes = [
    { id: 'start', type: 'generator' },
    plugin('guard', 'prompt-guard', { block_above: 0.6 }),
    plugin('mask', 'pseudonymizer', { skip_types: ['PER', 'LOC', 'ORG', 'MISC'] }),
    { id: 'call', type: 'model', data: { passthrough: true } },
    { id: 'end', type: 'sink' },
  ];
  const edges = nodes.slice(1).map(({ id }, at) => {
    const port = id === 'end' ? 'response' : 'request';
    return { source: nodes[at]?.id, sourcePort: port, target: id, targetPort: port };
  });
  return { nodes, edges };
}
