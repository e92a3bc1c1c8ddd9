import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../../test/support/cli.ts';
import { configOf, flow, HELLO, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider, sendJson } from '../../../test/support/mock-provider.ts';
import { CLIENTS } from '../../../test/support/protocol-clients.ts';
import { cascade, quiz } from '../../../test/support/quiz.ts';
import { scriptedModel, WIRES } from '../../../test/support/scripted-model.ts';
import { Flowir } from '../../app/library/index.ts';
import { Json } from '../../base/json/json.ts';
import { packageFile } from '../../base/package-root.ts';
import { callText } from './call-text.ts';
import { Timeline } from './timeline.ts';

const ask = (options = {}) => ({ kind: 'llm', inputs: ['in'], ...options });
const filesIn = (folder) => readdirSync(folder).filter((name) => name !== 'offers.json');

async function runOnce(options, document, messages = 'Hello') {
  const flowir = await Flowir.open({ env: {}, ...options });
  return flowir.run(document, { messages }).finally(() => flowir.close());
}

describe.each(WIRES)('with a provider of the format $api', (wire) => {
  test("every client's tool loop is replayed as it was answered, streamed or whole", async () => {
    const [mock, folder] = [await scriptedModel(wire), folderWith({})];
    const loops = async (options) => {
      const { url } = await startGateway(configOf({ main: mock }), options);
      const seen = [];
      for (const client of CLIENTS) {
        for (const stream of [false, true]) {
          const settings = { url, key: 'none', model: 'small', tool: 'weather', stream };
          const first = await client.ask([client.question(`${client.name} ${stream}, Paris`)], settings);
          const results = client.results(first.calls.map((call) => ({ ...call, result: 'sun' })));
          const { text, tokens, end, xRouter } = await client.ask([...first.turns, ...results], settings);
          seen.push([
            first.calls.map(({ name, args }) => [name, args]),
            first.end,
            text,
            tokens,
            end,
            xRouter?.cost_usd,
          ]);
        }
      }
      return seen;
    };
    const live = await loops({ record: folder });
    expect(live.map(([, , text]) => text)).toEqual(Array(8).fill('Results: sun and sun'));
    expect(await loops({ replay: folder })).toEqual(live);
    expect(mock.calls).toHaveLength(16);
  });
});

test('a recording is found by its call, whatever the labels, the spacing, the user or the way of delivery', async () => {
  const { config, env, mock } = await quiz();
  const folder = folderWith({});
  await runOnce({ config, env, record: folder }, flow({ one: ask({ model: 'cheap' }) }), 'double 4 é');
  const { send } = await startGateway(config, { replay: folder });
  const body =
    '{"model": "cheap", "user": "ann", "stream": true, "messages": [{"content": "double 4 \\u00e9", "role": "user"}]}';
  expect(await (await send('/v1/chat/completions', body)).text()).toMatch(/"content":" 8\\n".*"replay":true/s);
  // With no configuration at all, the offers are those of the recording.
  const { text, cost } = await runOnce({ replay: folder }, flow({ other: ask() }), 'double 4 é');
  expect([text, cost, mock.calls.length]).toEqual([' 8\n', 0.002, 1]);
});

test.each([
  [
    'on_error',
    flow({ a: ask({ model: 'cheap', system: 'Be brief', on_error: 'input' }) }),
    /at \/messages\/0\/content it has "double 4", and the call has "Be brief"/,
  ],
  ['a list of models', flow({ a: ask({ model: ['strong', 'cheap'] }) }), /it is of the model "cheap"/],
  [
    "a decision's fallback",
    ['flow', { ...cascade()[1], easy: { ...cascade()[1].easy, on_error: 'input' } }],
    /no recording of a decisions call/,
  ],
])('%s does not hide a missing recording', async (_, document, nearest) => {
  const { config, env, mock } = await quiz();
  const folder = folderWith({});
  await runOnce({ config, env, record: folder }, flow({ a: ask({ model: 'cheap' }) }), 'double 4');
  await expect(runOnce({ config, replay: folder }, document, 'double 4')).rejects.toMatchObject({
    code: 'not_recorded',
    message: expect.stringMatching(nearest),
  });
  const { chat } = await startGateway(config, { replay: folder });
  const { status, body } = await chat({ messages: [{ role: 'user', content: 'double 4' }], flow_ir: document });
  expect([status, body.error.code, mock.calls.length]).toEqual([424, 'not_recorded', 1]);
  const { failed_node, flow_nodes } = body.x_router.decision_trace;
  const failed = flow_nodes.filter(({ status }) => status === 'failed');
  expect(failed).toMatchObject([{ node: failed_node, label: body.error.node, error: { code: 'not_recorded' } }]);
});

test('equal calls of one run each keep their own answer', async () => {
  let count = 0;
  const providers = { dice: { chat: () => `roll ${++count}` } };
  const three = flow({
    a: ask(),
    b: ask({ label: 'b', timeout_ms: 9000 }),
    c: ask({ timeout_ms: 8000 }),
    all: { kind: 'data', operation: 'record', keys: ['a', 'b', 'c'], inputs: ['a', 'b', 'c'] },
  });
  const folder = folderWith({});
  const { output } = await runOnce({ providers, record: folder }, three);
  expect(Object.values(output).sort()).toEqual(['roll 1', 'roll 2', 'roll 3']);
  expect([(await runOnce({ providers, replay: folder }, three)).output, count]).toEqual([output, 3]);
});

test('a failure is replayed, and is tried again once calls may be made', async () => {
  let isDown = true;
  const intercept = ({ body }, response) =>
    isDown && body.model === 'cheap'
      ? (sendJson(response, 500, { error: { message: 'down' } }) ?? response)
      : undefined;
  const { config, env } = await quiz({ intercept });
  const folder = folderWith({});
  const costOf = async (options) =>
    (await runOnce({ config, env, ...options }, flow({ a: ask({ model: ['cheap', 'strong'] }) }), 'double 4')).cost;
  expect(await costOf({ record: folder })).toBe(0.02);
  isDown = false;
  expect(await costOf({ replay: folder })).toBe(0.02);
  expect(await costOf({ replay: folder, record: folder })).toBe(0.002);
  isDown = true;
  await costOf({ record: folder });
  expect(await costOf({ replay: folder })).toBe(0.002);
});

test('a damaged recording is named, and line ends do not matter', async () => {
  const [providers, folder, document] = [{ echo: { chat: () => 'Hi' } }, folderWith({}), flow({ a: ask() })];
  await runOnce({ providers, record: folder }, document);
  const file = join(folder, filesIn(folder)[0]);
  writeFileSync(file, `\uFEFF${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`);
  expect((await runOnce({ replay: folder }, document)).text).toBe('Hi');
  writeFileSync(file, '<<<<<<< HEAD');
  await expect(runOnce({ replay: folder }, document)).rejects.toThrow(/the recording echo\.\w+\.json .* is damaged/);
  await expect(Flowir.open({ replay: join(folder, 'none') })).rejects.toThrow('there is no such folder');
});

test('a recording holds what the masks let out, and a replay spends no budget', async () => {
  const main = await mockProvider(({ path }) =>
    path.endsWith('/embeddings') ? { data: [{ embedding: [0.5, 1] }] } : completion('Done'),
  );
  const config = configOf(
    { main },
    {
      plugins: { 'mask-emails': packageFile('examples/plugins/mask-emails.js') },
      middlewares: [packageFile('examples/plugins/mask-emails.pipeline.json')],
      keys: [{ key_env: 'KEY', limits: { spend_per_day: 0.005 } }],
    },
  );
  config.offers.push({ provider: 'main', family: 'vectors', protocol: 'embeddings', price_in: 0 });
  const [folder, env] = [folderWith({}), { KEY: 'a-made-up-key-1234567890' }];
  const options = { headers: { authorization: `Bearer ${env.KEY}` } };
  const call = { id: 'c', type: 'function', function: { name: 'send', arguments: '{"to":"ana@example.com"}' } };
  const messages = [
    ...HELLO,
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c', content: 'ana@example.com' },
  ];
  const both = async ({ send }) => [
    (await send('/v1/chat/completions', { model: 'small', max_tokens: 500, messages }, options)).status,
    (await (await send('/v1/embeddings', { model: 'vectors', input: 'ana@example.com' }, options)).json()).data?.[0]
      .embedding,
  ];
  expect(await both(await startGateway(config, { env, record: folder }))).toEqual([200, [0.5, 1]]);
  expect(filesIn(folder).map((name) => readFileSync(join(folder, name), 'utf8').includes('ana@'))).toEqual([
    false,
    false,
  ]);
  const replaying = await startGateway(config, { env, replay: folder });
  for (let turn = 0; turn < 5; turn++) expect(await both(replaying)).toEqual([200, [0.5, 1]]);
});

test('replayed calls take the time of their critical path', async () => {
  const timeline = new Timeline();
  await Promise.all([
    timeline.wait(100).then(() => timeline.wait(100)),
    timeline.wait(300),
    timeline.wait(150).then(() => timeline.wait(0)),
  ]);
  await timeline.wait(50);
  expect(timeline.now).toBe(350);
});

test('a call has one spelling, however its client spaced and escaped it, also with millions of escapes', () => {
  const spelt = (text) => callText(Json.parse(text));
  expect(spelt('{ "a b" :\n [1.0, "\\u00e9 \\/", "\\\\", " \\n\\""] }')).toBe('{"a b":[1.0,"é /","\\\\"," \\n\\""]}');
  const long = JSON.stringify('\n'.repeat(8_000_000));
  expect(spelt(long) === long).toBe(true);
});

test('a stream that is too long to record ends in a coded error, and gives its memory back', async () => {
  const chunk = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'word' } }] })}\n\n`;
  const main = await mockProvider((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`${chunk.repeat(500_000)}data: [DONE]\n\n`);
  });
  const record = folderWith({});
  const { chat, service } = await startGateway(configOf({ main }), { record });
  const { raw } = await chat({ messages: HELLO, stream: true });
  expect(raw.slice(-3000)).toContain('"code":"request_too_large"');
  expect([filesIn(record), service.limiter.load.bytes]).toEqual([[], 0]);
}, 30_000);
