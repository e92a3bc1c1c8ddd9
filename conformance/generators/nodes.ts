/** The nodes of a flow before they are wired together, each with what its provider would reply. */
import fc from 'fast-check';
import { recordId, recordMap, value } from './json-text.ts';
import { type Members, mapOf, mostly, name, object, text } from './scalars.ts';
import { policy as anyPolicy } from './terms.ts';

export interface Draft {
  node: Members;
  /** For each input, how many nodes back it lies. */
  reach: number[];
  reply?: Members;
}

const is = fc.constant;
const reach = (minLength: number, maxLength: number) => fc.array(fc.nat(3), { minLength, maxLength });
const policy = mostly(
  is(['policy', ['top'], ['zero'], ['argmax'], ['id'], ['always', { action: 'abort' }]]),
  anyPolicy,
);
const onError = { on_error: is('input') };
const byteBound = (min: number) => fc.integer({ min, max: min + 6 });

function data(operation: string, inputs: fc.Arbitrary<number[]>, required = {}, optional = {}) {
  const node = object({ operation: is(operation), ...required }, { ...optional, ...onError });
  return fc.record({ node, reach: inputs });
}

/** Without `kind`, as the `data` operation takes it. */
export const dataDraft: fc.Arbitrary<Draft> = fc.oneof(
  data('project', reach(1, 1), { path: mostly(fc.tuple(recordId), fc.tuple(recordId, fc.constant('choice')), 3) }),
  data('select', reach(2, 2), { field: mostly(is('choice'), name), equals: mostly(is('a'), name) }),
  data(
    'overlay',
    reach(2, 3),
    {},
    { min_string_bytes: byteBound(1), max_string_bytes: byteBound(7), only_shrink: fc.boolean() },
  ),
  data('union', reach(1, 3)),
);

// Round values make a reply and a timeout or deadline fall on the same instant.
export const duration = mostly(fc.constantFrom(100, 200, 300), fc.constantFrom(1, 99, 101, 7000, 7001));
export const metered = {
  latency_ms: mostly(fc.constantFrom(0, 50, 100), duration, 2),
  cost_usd: fc.constantFrom(0, 0.1, 0.2, 0.3, 1e-7, null),
};
const failure = object({ error: fc.constantFrom('timeout', 'rate_limit', 'server_error') }, metered);
const modelOptions = { timeout_ms: duration, skip_empty: fc.boolean(), ...onError };

const share = mostly(fc.constantFrom(0, 0.5, 0.7, 1), fc.constantFrom(null, -0.1, 1.01, 2, '1'), 20);
const probabilities = (first: string, second: string) =>
  mostly(fc.constantFrom([0.5, 0.5], [0.5, 0.49], [0.5, 0.51]), fc.tuple(share, share)).map(([a, b]) => ({
    [first]: a,
    [second]: b,
  }));
export const choiceAnswer = object(
  { type: is('choice'), choice: mostly(fc.constantFrom('a', 'b'), name, 20) },
  { confidence: share, probabilities: probabilities('a', 'b') },
);
const asked = (type: string, required: Record<string, fc.Arbitrary<unknown>>, optional = {}) =>
  object({ type: is(type), instructions: name, ...required }, optional);
const exchange = fc.oneof(
  fc.tuple(asked('choice', { criteria: object({ b: name, a: name }, { 10: name }) }), choiceAnswer),
  fc.tuple(
    asked('score', { criteria: fc.tuple(name, name) }),
    object({ type: is('score'), score: share }, { probabilities: probabilities('0', '1') }),
  ),
  fc.tuple(
    asked('noul', {}, { criteria: object({ true: name, false: name }) }),
    object({ type: is('noul'), noul: share }, { confidence: share, note: text }),
  ),
);

const decision: fc.Arbitrary<Draft> = fc
  .tuple(
    object({ kind: is('decision'), policy }, modelOptions),
    mapOf(recordId, exchange, 1, 2),
    reach(1, 2),
    mostly(object({}, metered), fc.oneof(failure, object({ answers: value.map(({ written }) => written) }))),
  )
  .map(([node, exchanges, inputs, reply]) => {
    const side = (i: number) => Object.fromEntries(Object.entries(exchanges).map(([id, pair]) => [id, pair[i]]));
    return {
      node: { ...node, questions: side(0) },
      reach: inputs,
      reply: { answers: JSON.stringify(side(1)), ...reply },
    };
  });

const choice = object({ description: name, policy });
const routing = object({
  policy,
  instructions: name,
  choices: object({ b: choice, a: choice }),
  fallback: fc.constantFrom('a', 'b'),
  min_confidence: fc.oneof(fc.constantFrom(0, 0.5, 0.7, 1), fc.double({ min: 0, max: 1, noNaN: true })),
  timeout_ms: fc.constantFrom(100, 200, 10_000),
});
const routingReply = mostly(
  object({ answers: choiceAnswer.map((route) => JSON.stringify({ route })) }, metered),
  failure,
);

const fenced = fc
  .tuple(
    fc.constantFrom(
      '```json\n',
      '```\n',
      ' ```JSON\r\n',
      '```',
      '```json ',
      '````\n',
      '~~~\n',
      'So:\n```\n',
      '\u00a0```\n',
    ),
    recordMap,
    fc.constantFrom('\n```', '```', '\r\n```\n', '\n````', '\n~~~', '\n``` ok', '\n  ```\f'),
  )
  .map(([open, { written }, close]) => open + written + close);
const toolCall = object({ function: object({ name }, { arguments: text }) });
const content = mostly(
  mostly(recordMap, value).map(({ written }) => written),
  fc.oneof(fenced, text),
  2,
);
const generation = mostly(
  object({ text: content }, { routing: routingReply, ...metered }),
  fc.oneof(
    failure,
    object(
      {},
      {
        text: content,
        finish_reason: fc.constantFrom('stop', 'length', 'tool_calls'),
        tool_calls: fc.array(toolCall, { maxLength: 2 }),
      },
    ),
  ),
  3,
);
const template = fc.string({ unit: fc.constantFrom('$1', '$2', '$0', '$01', '$', '$&', '%1', '9', 'é'), maxLength: 4 });
const llm: fc.Arbitrary<Draft> = fc.record({
  node: object(
    { kind: is('llm'), system: text, policy, routing: mostly(is(undefined), routing, 2) },
    {
      template,
      output_format: is('json'),
      context: is('inputs'),
      max_tokens: fc.integer({ min: 1, max: 4096 }),
      once: is(true),
      ...modelOptions,
    },
  ).map((node) => (node.routing ? node : { ...node, once: undefined })),
  reach: reach(1, 3),
  reply: generation,
});

export const draft: fc.Arbitrary<Draft> = fc.oneof(
  dataDraft.map((made) => ({ ...made, node: { kind: 'data', ...made.node } })),
  llm,
  decision,
);
