/** What flows, guards and the cache cost over HTTP, on many small values and on long histories. */
import { ANSWER } from '../mock.ts';
import { ask, chain, listOf, mapOf, prose, recordOf, toolTurns } from './inputs.ts';
import { RECORDS_WORD } from './providers.ts';
import { CHAT, type Feature, post } from './requests.ts';

const data = (operation: string, options: object = {}) => ({ kind: 'data', operation, ...options });
const model = { kind: 'model', targets: ['small'], inputs: ['in'] };
const RECORD = {
  type: 'object',
  properties: { id: { type: 'string', pattern: '^r\\d+$' }, email: { format: 'email' }, age: { minimum: 0 } },
  required: ['id'],
};
const guarded = (...steps: object[]) =>
  chain(
    ...steps,
    { kind: 'block', inputs: ['in', `n${steps.length - 1}`] },
    { ...model, inputs: [`n${steps.length}`] },
  );

export const FLOW_ROUTES = {
  map: chain(mapOf(1000, ask('Sum up.'))),
  'map of data': chain(mapOf(1000, data('project', { path: ['text'] }))),
  split: chain(data('split', { max_chars: 200 }), data('join', { separator: '\n' })),
  filter: chain(data('filter', { path: ['text'], op: 'contains', value: 'w' }), data('to_records', { id: 'id' })),
  each: chain({
    kind: 'decision',
    model: 'judge',
    max_items: 1000,
    each: { type: 'choice', instructions: 'What now?', criteria: { summarize: 'It is long', keep: 'It is short' } },
  }),
  schema: chain({ ...ask('List.'), schema: { type: 'array', items: RECORD, uniqueItems: true } }),
  repairs: chain({
    ...ask('List.'),
    schema: { type: 'array', items: { type: 'string' } },
    repairs: 2,
    on_error: 'input',
  }),
  cached: chain({ ...model, cache: true }),
  condition: guarded({
    kind: 'condition',
    when: { type: 'messageContent', scope: 'any', op: 'contains', value: 'x-ray' },
  }),
  classifier: guarded(
    {
      kind: 'decision',
      model: 'judge',
      questions: {
        f0: { type: 'choice', instructions: 'Is it harmful?', criteria: { summarize: 'No', refuse: 'Yes' } },
      },
    },
    data('project', { path: ['f0', 'choice'] }),
    data('compare', { op: 'eq', expected: 'refuse' }),
  ),
};

const messages = (content: string) => [{ role: 'user', content }];
const records = (count: number) => listOf(count, (at) => ({ id: `r${at}`, text: prose(at, 200) }));

const typed = (
  name: string,
  size: number,
  unit: string,
  input: (size: number) => unknown,
  expect: string,
): Feature => ({
  name,
  size,
  unit,
  call: (each) => post(CHAT, { model: name, messages: messages('Go.'), flow_input: input(each) }, expect),
});

export const flows: Feature[] = [
  typed('map', 50, 'items', (count) => listOf(count, (at) => prose(at, 200)), ANSWER),
  typed('map of data', 100, 'items', records, prose(0, 20)),
  typed('split', 100, 'KB', (kb) => prose(1, kb * 1000), prose(1, 20)),
  typed('filter', 12, 'records', records, 'r11'),
  typed('each', 100, 'records', (count) => recordOf(count, (at) => [`f${at}`, prose(at, 200)]), 'f99'),
  ...Object.entries({ schema: 'r99', repairs: 'must be a string' }).map(([name, expect]) => ({
    name,
    size: 100,
    unit: 'records',
    call: (count: number) => post(CHAT, { model: name, messages: messages(`${RECORDS_WORD} ${count}`) }, expect),
  })),
];

export const histories: Feature[] = ['small', 'cached', 'condition', 'classifier', 'pseudonymizer', 'prompt-guard'].map(
  (route) => ({
    name: route === 'small' ? 'none' : route,
    size: 50,
    unit: 'tool turns',
    call: (count) => post(CHAT, { model: route, messages: toolTurns(count) }),
  }),
);
