/** The command line and the driver, each as a whole process. */
import { stringify } from 'yaml';
import { loadCases } from '../../../conformance/runner/cases.ts';
import { packageFile } from '../../../host-ts/src/base/package-root.ts';
import { ANSWER } from '../mock.ts';
import { POLICY } from '../workloads.ts';
import { manyOffers } from './config.ts';
import { ask, asks, casesOf, chain, linesOf, listOf, mapOf, oneModel, prose, recordOf } from './inputs.ts';
import { type Row, startedRow } from './row.ts';
import { cli, type Files, inScratch, type Program } from './scratch.ts';

type Job = [files: Files, ...programs: Program[]];
type Entry = [name: string, size: number, unit: string, job: (size: number) => Job | Promise<Job>];

const rowOf = ([name, size, unit, job]: Entry, more: Files = {}): Row =>
  startedRow(name, size, unit, async (each) => {
    const [files, ...programs] = await job(each);
    return inScratch({ ...more, ...files }, ...programs);
  });

const ofDocument = (line: string, expect: string): Entry => [
  line.replace(/ \S+\.json/g, ''),
  25,
  'nodes',
  (nodes) => [{ 'a.json': asks(nodes), 'b.json': asks(nodes, 1) }, cli(line, expect)],
];

/** The same 50 cases, spread evenly over the suite, as often as it takes. */
async function conformanceCases(count: number): Promise<string> {
  const cases = await loadCases([packageFile('conformance', 'cases')]);
  return linesOf(count, (at) => {
    const { line, expect } = cases[Math.floor(((at % 50) * cases.length) / 50)] as (typeof cases)[number];
    return { name: `case-${at}`, line_base64: line.toString('base64'), expect };
  });
}

export function commands(mock: string): Row[] {
  const config = oneModel(mock);
  const checked = (members: object, env?: Program['env']): Job => [
    { 'flowir.yaml': stringify({ ...config, ...members }, { aliasDuplicateObjects: false }) },
    { ...cli('check', 'ok'), env },
  ];
  const evaluated = (count: number, ...options: string[]): Job => [
    { 'a.json': asks(2), 'cases.jsonl': casesOf(count) },
    ...options.map((option) => cli(`eval small a.json --cases cases.jsonl ${option}`, `${count}/${count}`)),
  ];
  const fitted = (count: number, ...then: Program[]): Job => [
    { 'cases.jsonl': linesOf(count + 20, (at) => ({ text: prose(at, 400), score: at % 3 })) },
    cli('fit --cases cases.jsonl --out model.json', 'model.json'),
    ...then,
  ];
  const locked = (count: number, ...then: Program[]): Job => {
    const flows = recordOf(count, (at) => [`f${at}.json`, asks(4, at)]);
    return [flows, cli(`golden add golden ${Object.keys(flows).join(' ')}`, `f${count - 1}`), ...then];
  };
  const entries: Entry[] = [
    ['--help', 0, '', () => [{}, cli('--help', 'conformance')]],
    ['keys list', 0, '', () => [{}, cli('keys create --user kim', ''), cli('keys list', 'kim')]],
    ['usage', 0, '', () => [{}, cli('keys create', ''), cli('usage', 'requests')]],
    ofDocument('run a.json --text Go', ANSWER),
    ofDocument('check a.json', 'ok'),
    ofDocument('id a.json --json', 'identity'),
    ofDocument('explain a.json', 'mock/small'),
    ofDocument('graph a.json', 'flowchart'),
    ofDocument('graph a.json --format svg', '</svg>'),
    ofDocument('diff a.json b.json', 'different meaning'),
    [
      'run, a map',
      100,
      'items',
      (count) => [
        { 'a.json': chain(mapOf(1000, ask('Sum up.'))), 'in.json': listOf(count, (at) => prose(at, 500)) },
        cli('run a.json --input-file in.json', ANSWER),
      ],
    ],
    ['check, offers', 500, 'offers', (count) => checked(manyOffers(count))],
    ['check, routes', 50, 'routes', (count) => checked({ routes: recordOf(count, (at) => [`r${at}`, asks(3, at)]) })],
    [
      'check, keys',
      500,
      'keys',
      (count) =>
        checked(
          { keys: listOf(count, (at) => ({ key_env: `K${at}`, user_id: `u${at}`, limits: { spend_per_day: 5 } })) },
          recordOf(count, (at) => [`K${at}`, `fk-${String(at).padStart(32, 'a')}`]) as Program['env'],
        ),
    ],
    ['eval', 300, 'cases', (count) => evaluated(count, '--html a.html --junit a.xml --results a.jsonl')],
    ['eval --record', 300, 'cases', (count) => evaluated(count, '--record calls')],
    ['eval --replay', 300, 'cases', (count) => evaluated(count, '--record calls', '--replay calls')],
    ['fit', 1000, 'cases', (count) => fitted(count)],
    ['predict', 1000, 'cases', (count) => fitted(count, cli('predict model.json --cases cases.jsonl', 'score'))],
    [
      'import litellm',
      200,
      'deployments',
      (count) => {
        const model_list = listOf(count, (at) => ({
          model_name: `model-${at >> 1}`,
          litellm_params: { model: `openai/m${at}`, api_base: `${mock}/${at}`, api_key: `os.environ/K${at}`, rpm: 60 },
        }));
        return [{ 'a.yaml': stringify({ model_list }) }, cli('import litellm a.yaml', `K${count - 1}`)];
      },
    ],
    ['golden add', 30, 'flows', (count) => locked(count)],
    ['golden check', 30, 'flows', (count) => locked(count, cli('golden check golden', String(count)))],
    ...['host', 'wasmoon', 'fengari'].map(
      (driver): Entry => [
        `conformance --driver ${driver}`,
        50,
        'cases',
        async (count) => [
          { 'cases.jsonl': await conformanceCases(count) },
          cli(`conformance --driver ${driver} --cases cases.jsonl`, `${count} passed, 0 failed`),
        ],
      ],
    ),
  ];
  return entries.map((entry) => rowOf(entry, { 'flowir.yaml': config }));
}

const texts = (count: number) => JSON.stringify(listOf(count, (at) => prose(at, 500)));
const replies = (count: number) => recordOf(count, (at) => [`n${at}`, { text: ANSWER }]);
const SCHEMA = { type: 'array', items: { type: 'object', properties: { id: { type: 'string', pattern: '^r\\d+$' } } } };

/** Each is sent ten times, so that a request takes longer than the start. */
const DRIVER_REQUESTS: [name: string, size: number, unit: string, request: (size: number, at: number) => object][] = [
  ['flow', 25, 'nodes', (nodes, at) => ({ op: 'flow', flow: asks(nodes, at) })],
  ['run', 25, 'nodes', (nodes, at) => ({ op: 'run', flow: asks(nodes, at), text: 'Go.', replies: replies(nodes) })],
  [
    'run, a map',
    100,
    'items',
    (count) => ({ op: 'run', flow: chain(mapOf(1000, ask('Sum up.'))), input: texts(count), replies: replies(1) }),
  ],
  [
    'run, a schema',
    500,
    'records',
    (count) => ({
      op: 'run',
      flow: chain({ ...ask('List.'), schema: SCHEMA }),
      text: 'Go.',
      replies: { n0: { text: JSON.stringify(listOf(count, (at) => ({ id: `r${at}` }))) } },
    }),
  ],
  [
    'data, split',
    100,
    'KB',
    (kb) => ({
      op: 'data',
      node: { operation: 'split', max_chars: 500 },
      inputs: [JSON.stringify(prose(1, kb * 1000))],
    }),
  ],
  [
    'rank',
    200,
    'offers',
    (count) => ({
      op: 'rank',
      policy: POLICY,
      candidates: listOf(count, (at) => ({ provider_id: 'p', model_family: `m${at}`, price_in: (at * 7919) % 1009 })),
    }),
  ],
];

export const driverRequests: Row[] = DRIVER_REQUESTS.flatMap(([name, size, unit, request]) =>
  ['host', 'wasmoon'].map((driver) =>
    rowOf([
      `${name}, on ${driver}`,
      size,
      unit,
      (each) => [{}, { ...cli(`driver --impl ${driver}`, '"ok":true'), input: linesOf(10, (at) => request(each, at)) }],
    ]),
  ),
);
