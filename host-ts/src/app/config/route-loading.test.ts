import { join, sep } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runCli } from '../../../test/support/cli.ts';
import { configOf, flow, HELLO, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider } from '../../../test/support/mock-provider.ts';
import { surroundingsOf } from '../../authoring/check/surroundings.ts';
import { checkDocument } from '../../authoring/check-document.ts';
import { toJson } from '../../base/json/write.ts';

const calling = (...targets) => flow({ m: { kind: 'model', inputs: ['in'], targets } });
const PASSING = flow({ m: { kind: 'model', inputs: ['in'], passthrough: true } });
const logic = (nodeKey) => ({ version: 2, operation: 'generate', routingMode: 'single', defaultBranch: { nodeKey } });
const pipeline = (data) => ({
  nodes: [
    { id: 'start', type: 'generator' },
    { id: 'ask', type: 'model', data },
    { id: 'end', type: 'sink' },
  ],
  edges: [
    { id: '1', source: 'start', sourcePort: 'request', target: 'ask', targetPort: 'request' },
    { id: '2', source: 'ask', sourcePort: 'response', target: 'end', targetPort: 'response' },
  ],
});
const FORMATS = [
  ['flow', calling],
  ['pipeline', (proxyName) => pipeline({ proxyName })],
  ['route-logic', logic],
];

async function setUp(rest, files = {}) {
  const main = await mockProvider(() => completion('Hi'));
  const texts = Object.entries({ 'c.json': configOf({ main }, rest), ...files }).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const folder = folderWith(Object.fromEntries(texts));
  return { main, folder, config: join(folder, 'c.json') };
}

async function faultsOf(rest, files?) {
  const { folder, config } = await setUp(rest, files);
  return startGateway(config).then(
    () => [],
    ({ message }) =>
      message
        .replaceAll(folder + sep, '')
        .replaceAll(/:\d+:\d+/g, '')
        .split('\n'),
  );
}

test.each(FORMATS)('a %s serves from a file, inline and in the CLI, and may call a later route', async (format, to) => {
  const routes = { first: 'my routes/é.json', 'acme/auto': to('small') };
  const files = { 'my routes/é.json': `\uFEFF${JSON.stringify(to('acme/auto'))}\r\n` };
  const { config, folder } = await setUp({ routes }, files);
  const { chat, gateway } = await startGateway(config);
  const file = join(folder, routes.first);
  expect((await chat({ model: 'first', messages: HELLO })).body.choices[0].message.content).toBe('Hi');
  expect(gateway.settings.files).toEqual([config, file]);
  const context = { core: gateway.runtime.core, ...surroundingsOf(gateway.settings) };
  const checked = await checkDocument(toJson(to('acme/auto')), context);
  expect(checked.format).toBe(format);
  expect(checked.route.program.identity).toBe(gateway.settings.routes.get('first').program.identity);
  const { stdout, stderr } = await runCli(['run', file, '--config', config, '--text', 'Hello']);
  expect(stdout, stderr).toMatch(/^Hi\n/);
});

test('a document of no known shape is told the three', async () => {
  expect(await faultsOf({ routes: { a: { hello: 1 } } })).toEqual([
    expect.stringMatching(/^c.json: \/routes\/a: .*flow.*pipeline.*route logic/),
  ]);
});

test('a cycle through all three formats is refused with its chain', async () => {
  const routes = { outside: calling('a'), a: calling('small', 'b'), b: pipeline({ proxyName: 'c' }), c: 'c.route' };
  expect(await faultsOf({ routes }, { 'c.route': logic('a') })).toEqual([
    expect.stringMatching(/^c.route: \/defaultBranch.*a route reaches itself: "a" → "b" → "c" → "a"$/),
  ]);
});

test('two ways to one route are no cycle, but a passthrough in a route is', async () => {
  expect(await faultsOf({ routes: { a: calling('b', 'c'), b: calling('c'), c: calling('small') } })).toEqual([]);
  expect(await faultsOf({ routes: { a: PASSING } })).toEqual([
    expect.stringMatching(/^c.json: \/routes\/a\/1\/m: a route reaches itself.*"middlewares"/),
  ]);
});

test('~/name is known when some user has such a route', async () => {
  expect(await faultsOf({ routes: { a: calling('~/auto'), 'ana/auto': calling('small') } })).toEqual([]);
  expect(await faultsOf({ routes: { a: calling('~/auto'), 'ana/semiauto': calling('small') } })).toEqual([
    expect.stringContaining('no chat model is named "~/auto"'),
  ]);
  expect(await faultsOf({ routes: { 'ana/auto': calling('~/auto') } })).toEqual([
    expect.stringContaining('"ana/auto" → "ana/auto"'),
  ]);
});

test("a flow's unknown names come with the core's faults, each at its place", async () => {
  const categories = [{ name: 'a', description: 'A' }];
  const route = flow({
    c: { kind: 'classify', inputs: ['in'], target: 'smal', categories, fallback_category: 'a' },
    p: { kind: 'plugin', inputs: ['c'], plugin: 'nobody' },
    m: {
      kind: 'model',
      inputs: ['p'],
      targets: ['small', { model: 'smol' }, 'b'],
      allow_routes: false,
      timeout_ms: -1,
    },
  });
  const faults = await faultsOf({ routes: { a: 'a.json', b: calling('small') } }, { 'a.json': route });
  expect(faults).toEqual(
    expect.arrayContaining([
      expect.stringContaining('a.json: /1/m/timeout_ms: '),
      'a.json: /1/c/target: no decision or chat model is named "smal"; did you mean "small"?',
      'a.json: /1/p/plugin: no plugin is named "nobody"',
      'a.json: /1/m/targets/1/model: no chat model is named "smol"; did you mean "small"?',
      'a.json: /1/m/targets/2: "b" is a route, and "allow_routes" is false',
    ]),
  );
});

test("a fault that only the core finds names the author's node", async () => {
  const { gateway } = await startGateway((await setUp({})).config);
  const { core } = gateway.runtime;
  // A core that allows less than the compiler knows of.
  const stricter = {
    admitFlow: (bytes, fields) =>
      core.admitFlow(Buffer.from(bytes.toString().replace('"targets":', '"timeout_ms":-1,"targets":')), fields),
  };
  const document = toJson(pipeline({ proxyName: 'small' }));
  const { faults } = await checkDocument(document, { ...surroundingsOf(gateway.settings), core: stricter });
  expect(faults).toMatchObject([{ node: 'ask', path: expect.stringMatching(/^\/nodes\/1/) }]);
});

test('middlewares load in order, from a bare path, a listed path or inline', async () => {
  const middlewares = [
    'audit.json',
    { pipeline: 'audit.json', name: 'second', models: ['small', 'a'] },
    { pipeline: pipeline({ passthrough: true }) },
  ];
  const { config } = await setUp({ routes: { a: calling('small') }, middlewares }, { 'audit.json': PASSING });
  const { gateway, chat } = await startGateway(config);
  expect(gateway.settings.middlewares.map(({ name, models }) => [name, models])).toEqual([
    ['audit', undefined],
    ['second', ['small', 'a']],
    ['middleware-3', undefined],
  ]);
  expect((await chat({ model: 'a', messages: HELLO })).body.choices[0].message.content).toBe('Hi');
});

test('a middleware that would guard nothing is refused', async () => {
  const middlewares = [{ pipeline: PASSING, models: ['smal'] }, 'gone.json', { pipeline: logic('small') }];
  expect(await faultsOf({ middlewares })).toEqual([
    'c.json: /middlewares/0/models/0: no model is named "smal"; did you mean "small"?',
    'c.json: /middlewares/1: gone.json: no such file',
    expect.stringContaining('/middlewares/2/pipeline: route logic cannot pass a request on'),
  ]);
  expect(await faultsOf({ middlewares: [{ pipeline: PASSING, models: [] }] })).toEqual([
    expect.stringContaining('/middlewares/0/models: list at least one model'),
  ]);
  expect(await faultsOf({ middlewares: [{ pipeline: PASSING, model: ['small'] }] })).toEqual([
    expect.stringContaining('unknown key "model"; did you mean "models"?'),
  ]);
});

test('an inline document keeps the spelling of its numbers', async () => {
  const main = await mockProvider(() => completion('Hi'));
  const config = configOf({ main }, { routes: { a: calling({ model: 'small', params: { seed: 'SEED' } }) } });
  const folder = folderWith({ 'c.yaml': JSON.stringify(config).replace('"SEED"', '12345678901234567891') });
  await (await startGateway(join(folder, 'c.yaml'))).chat({ model: 'a', messages: HELLO });
  expect(main.calls[0].raw).toContain('"seed":12345678901234567891');
});
