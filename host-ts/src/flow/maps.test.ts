import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, runCli } from '../../test/support/cli.ts';
import { CHOICE, contentOf, data, flowGateway, traceOf } from '../../test/support/flows.ts';
import { configOf, flow, startGateway } from '../../test/support/gateway.ts';
import { choices, completion, sendJson } from '../../test/support/mock-provider.ts';
import { openaiWire } from '../../test/support/openai-wire.ts';
import { CLIENTS } from '../../test/support/protocol-clients.ts';
import { scriptedModel } from '../../test/support/scripted-model.ts';
import { Flowir } from '../app/library/index.ts';

const bodyOf = (node) => ({ item: { kind: 'input' }, reply: node, done: { kind: 'output', inputs: ['reply'] } });
const SHOUT = bodyOf({ kind: 'llm', model: 'small', inputs: ['item'] });
const map = (options = {}, inputs = ['in']) => ({ kind: 'map', flow: SHOUT, max_items: 8, inputs, ...options });
const promptOf = ({ body }) => body.messages.at(-1).content;
const shout = (call, response) =>
  promptOf(call) === 'bad' ? sendJson(response, 500, {}) : completion(promptOf(call).toUpperCase());

describe('a map', () => {
  test('keeps keys and their order, and gives each item its trace and cost', async () => {
    const { post, main } = await flowGateway({ answer: shout });
    const flow_ir = JSON.stringify(flow({ all: map() }));
    const reply = await post(
      '/v1/chat/completions',
      `{"messages":[{"role":"user","content":"Long"}],"flow_ir":${flow_ir},"flow_input":{"10":"a\\"","2":{"n":1.50}}}`,
    );
    expect(contentOf(reply)).toBe('{"10":"A\\"","2":"{\\"N\\":1.50}"}');
    expect(main.calls.map(({ body }) => body.messages.length)).toEqual([1, 1]);
    const item = (key) => ({
      item: key,
      status: 'ok',
      cost_usd: 0.002,
      flow_nodes: [{ label: 'reply', tokens_in: 1000 }],
    });
    expect(traceOf(reply, 'all')).toMatchObject({ cost_usd: 0.004, items: [item('10'), item('2')] });
    expect(reply.body.usage.prompt_tokens).toBe(2000);
  });

  test('reads its further inputs by label', async () => {
    const { chat } = await flowGateway({ answer: shout });
    const reply = { kind: 'llm', prompt: '{{item.tags[-1]}} in {{in.tongue}}', inputs: ['item', 'in'] };
    const flow_ir = flow({
      list: data('project', ['in'], { path: ['lists', 0] }),
      all: map({ flow: bodyOf(reply) }, ['list', 'in']),
    });
    const flow_input = { tongue: 'Dutch', lists: [[{ tags: ['a', '{{in}}'] }]] };
    expect(contentOf(await chat({ flow_ir, flow_input }))).toBe('["{{IN}} IN DUTCH"]');
  });

  test('refuses too many items before any call, whatever its on_error', async () => {
    const { chat, main } = await flowGateway();
    const reply = await chat({
      flow_ir: flow({ all: map({ max_items: 2, on_error: 'input' }) }),
      flow_input: [1, 2, 3],
    });
    expect(contentOf(reply)).toMatchObject({
      code: 'node_failed',
      node: 'all',
      message: expect.stringContaining('3 items'),
    });
    expect(main.calls).toEqual([]);
  });

  test.each([
    [undefined, 16],
    [3, 3],
  ])('with the concurrency %s keeps %i calls open', async (concurrency, most) => {
    const waiting = [];
    let peak = 0;
    const { chat, main } = await flowGateway({
      answer: () =>
        new Promise((resolve) => {
          peak = Math.max(
            peak,
            waiting.push(() => resolve(completion('ok'))),
          );
          if (main.calls.length === 40) for (const release of waiting) release();
          else if (waiting.length >= most) setImmediate(() => waiting.shift()?.());
        }),
    });
    const reply = await chat({
      flow_ir: flow({ all: map({ max_items: 40, concurrency }) }),
      flow_input: Array(40).fill('a'),
    });
    expect([JSON.parse(contentOf(reply)).length, peak]).toEqual([40, most]);
  });

  test('fails with its first failing item, and closes the others', async () => {
    const { chat, main } = await flowGateway({
      async answer(call, response) {
        await vi.waitFor(() => expect(main.calls).toHaveLength(2), 30_000);
        if (promptOf(call) === 'bad') sendJson(response, 500, {});
      },
    });
    const reply = await chat({
      flow_ir: flow({ all: map({ concurrency: 2 }) }),
      flow_input: { a: 'slow', b: 'bad', c: 'never' },
    });
    expect(contentOf(reply)).toMatchObject({
      code: 'server_error',
      node: 'all',
      message: expect.stringContaining('item "b"'),
    });
    expect(traceOf(reply, 'all').items).toMatchObject([
      { item: 'a', status: 'cancelled', cost_usd: null },
      { item: 'b', status: 'failed', error: { code: 'server_error' } },
    ]);
    await main.calls.find((call) => promptOf(call) === 'slow').closed;
  });

  test('with on_error leaves a failed item as it was', async () => {
    const { chat } = await flowGateway({ answer: shout });
    const reply = await chat({ flow_ir: flow({ all: map({ on_error: 'input' }) }), flow_input: ['a', 'bad', 'c'] });
    expect(contentOf(reply)).toBe('["A","bad","C"]');
    expect(traceOf(reply, 'all')).toMatchObject({
      status: 'fallback',
      items: [{ status: 'ok' }, { item: '1', status: 'fallback', error: { code: 'server_error' } }, { status: 'ok' }],
    });
  });

  test('does not let on_error hide a spent budget', async () => {
    const { chat } = await flowGateway({ answer: shout });
    const flow_ir = flow({ all: map({ on_error: 'input', concurrency: 1 }) });
    const reply = await chat({ flow_ir, flow_input: Array(8).fill('a'), max_tokens: 500, max_cost_usd: 0.005 });
    expect(contentOf(reply).code).toBe('max_cost_exceeded');
  });

  test('runs in the library and the CLI', async () => {
    const { main } = await flowGateway({ answer: shout });
    const [config, document] = [configOf({ main }), flow({ all: map({ on_error: 'input' }) })];
    const flowir = await Flowir.open({ config });
    onTestFinished(() => flowir.close());
    expect(await flowir.run(document, { input: ['a', 'b'] })).toMatchObject({ output: ['A', 'B'], cost: 0.004 });
    const cwd = folderWith({ 'flowir.yaml': JSON.stringify(config), 'flow.json': JSON.stringify(document) });
    const { stdout } = await runCli(['run', 'flow.json', '--input', '["a","bad"]'], { cwd });
    expect(stdout).toMatch(/^\["A","bad"\]\n.*map \(2 items\) +fallback.*all\/1\/reply +llm +failed .*server_error/s);
  });
});

describe.each(CLIENTS)('a client of $name', (client) => {
  test.each([false, true])(
    'gets a map-reduce over its text, with the usage of every item (stream: %s)',
    async (stream) => {
      const route = flow({
        pieces: data('split', ['in'], { separator: ' ' }),
        all: map({}, ['pieces']),
        notes: data('join', ['all'], { separator: '|' }),
        merged: { kind: 'llm', system: 'Merged', prompt: '<{{notes}}>', context: 'inputs', inputs: ['notes'] },
      });
      const { url } = await startGateway(configOf({ main: await scriptedModel(openaiWire) }, { routes: { route } }));
      const reply = await client.ask([client.question('a b c')], { url, key: 'any', model: 'route', stream });
      expect(reply).toMatchObject({ text: 'Merged: <Heard: a|Heard: b|Heard: c>', tokens: [4000, 2000] });
    },
  );
});

test('a decision with each asks about 70 records in three calls, and its answers feed select', async () => {
  const verdict = ({ body }) =>
    choices(Object.fromEntries(Object.keys(body.questions).map((id) => [id, body.state[id] % 10 ? 'no' : 'yes'])));
  const { chat, judge } = await flowGateway({ verdict });
  const flow_ir = flow({
    round: { kind: 'decision', model: 'jev', each: CHOICE, inputs: ['in'] },
    kept: data('select', ['in', 'round'], { field: 'choice', equals: 'yes' }),
  });
  const flow_input = Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`é ${n}`, n]));
  const reply = await chat({ flow_ir, flow_input });
  expect(Object.values(JSON.parse(contentOf(reply)))).toEqual([0, 10, 20, 30, 40, 50, 60]);
  expect(judge.calls.map(({ body }) => Object.keys(body.state).length).sort()).toEqual([32, 32, 6]);
  expect(traceOf(reply, 'round').items).toHaveLength(3);
});

test('select and overlay take as many records as the decision with each that was paid for', async () => {
  const verdict = ({ body }) =>
    choices(Object.fromEntries(Object.keys(body.questions).map((id) => [id, body.state[id] % 2 ? 'no' : 'yes'])));
  const { chat } = await flowGateway({ verdict });
  const flow_ir = flow({
    even: { kind: 'decision', model: 'jev', each: CHOICE, max_items: 300, inputs: ['in'] },
    kept: data('select', ['in', 'even'], { field: 'choice', equals: 'yes' }),
    odd: data('overlay', ['in', 'kept', 'kept']),
  });
  const flow_input = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`T-${n}`, n]));
  const left = Object.values(JSON.parse(contentOf(await chat({ flow_ir, flow_input }))));
  expect(left).toEqual(Array.from({ length: 150 }, (_, n) => 2 * n + 1));
});

test('a text of 1 MiB is split and mapped, although its pieces take more than that as JSON', async () => {
  const { chat, main } = await flowGateway({ answer: () => completion('ok') });
  const messages = [{ role: 'user', content: 'line\n'.repeat(2 ** 18).slice(0, 2 ** 20) }];
  const pieces = data('split', ['in'], { max_chars: 2 ** 19 + 9 });
  const reply = await chat({ messages, flow_ir: flow({ pieces, all: map({}, ['pieces']) }) });
  expect([contentOf(reply), main.calls.map(promptOf).join('').length]).toEqual(['["ok","ok"]', 2 ** 20]);

  const kept = data('filter', ['pieces'], { op: 'exists' });
  const { body } = await chat({ messages, flow_ir: flow({ pieces, kept }) });
  expect(body.error).toMatchObject({ node: 'kept', message: expect.stringContaining('larger than 1048576 bytes') });
});
