import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith, runCli } from '../../../test/support/cli.ts';
import { CHOICE, data } from '../../../test/support/flows.ts';
import { configOf, flow, policy, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider } from '../../../test/support/mock-provider.ts';

const ask = (inputs, options = {}) => ({ kind: 'llm', inputs, max_tokens: 100, ...options });
const map = (input, max_items, nodes) => ({ kind: 'map', inputs: [input], max_items, flow: flow(nodes) });

/** Providers that bill a token for each byte, and write all that they may. */
async function greedy(change = (config) => config) {
  const chat = await mockProvider(({ body }) => {
    const prompt_tokens = body.messages.reduce((sum, { content }) => sum + Buffer.byteLength(content), 0);
    const usage = { prompt_tokens, completion_tokens: body.max_tokens };
    return completion('word '.repeat(1.5 * body.max_tokens), { usage });
  });
  const judge = await mockProvider(({ body: { state, questions } }) => ({
    answers: Object.fromEntries(Object.keys(questions).map((id) => [id, { type: 'choice', choice: 'yes' }])),
    usage: { input_tokens: Buffer.byteLength(JSON.stringify([state, questions])), output_tokens: 0 },
  }));
  const gateway = await startGateway(change(configOf({ a: chat, b: chat, judge })));
  const ceiling = async (flow_ir, input_bytes?) =>
    (await gateway.post('/x/flow/normalize', { flow_ir, input_bytes })).body.ceiling;
  return { ...gateway, ceiling, calls: () => chat.calls.length + judge.calls.length };
}

test('one call is priced at the dearest offer that its policy allows', async () => {
  const { ceiling } = await greedy();
  const usd = async (options) =>
    (await ceiling(flow({ a: ask(['in'], { context: 'inputs', ...options }) }), 100_000)).max_cost_usd;
  expect(await usd({})).toBeCloseTo((100_000 * 2 + 100 * 4) / 1e6, 3);
  expect(await usd({ policy: policy({ pred: ['cmp', 'price_in', 'le', 1] }) })).toBeCloseTo(0.1003, 3);
  expect(await usd({ model: ['a/small', 'b/small'] })).toBeCloseTo(0.301, 3);
});

test('a branch costs its dearest arm, and a choose both', async () => {
  const { ceiling } = await greedy();
  const arms = { x: ask(['in'], { model: 'a/small' }), y: ask(['in'], { model: 'b/small' }) };
  const inputs = ['in', 'x', 'y'];
  const { max_cost_usd } = await ceiling(flow({ y: arms.y }));
  expect(await ceiling(flow({ ...arms, pick: { kind: 'branch', inputs } }))).toEqual({
    max_calls: 1,
    input_bytes: 4096,
    max_cost_usd,
  });
  expect(await ceiling(flow({ ...arms, pick: data('choose', inputs) }))).toMatchObject({
    max_calls: 2,
    max_cost_usd: expect.closeTo(1.5 * max_cost_usd, 9),
  });
});

test.each([
  [ask(['in'], { max_tokens: undefined }), 'give the node max_tokens, or the offer max_output_tokens'],
  [{ kind: 'model', inputs: ['in'], passthrough: true }, 'the caller asked for'],
  [ask(['in'], { model: 'unpriced' }), 'has no price; give the offer price_in and price_out'],
])('a cost that has no ceiling is null, with the reason: %j', async (node, reason) => {
  const { ceiling } = await greedy((config) => ({
    ...config,
    offers: [...config.offers, { provider: 'a', family: 'unpriced' }],
  }));
  expect(await ceiling(flow({ node }))).toMatchObject({
    max_calls: 1,
    max_cost_usd: null,
    unbounded: expect.stringContaining(reason),
  });
});

test('a bad input size is refused by name, and so is a flow of over 10,000 calls', async () => {
  const { post, chat, calls } = await greedy();
  for (const input_bytes of [-1, 1.5, '1'])
    expect((await post('/x/flow/normalize', { flow_ir: flow({ a: ask(['in']) }), input_bytes })).body.error.param).toBe(
      'input_bytes',
    );
  const flow_ir = flow({ outer: map('in', 101, { inner: map('in', 100, { a: ask(['in']) }) }) });
  expect((await chat({ flow_ir, flow_input: [['x']] })).body.error.message).toContain('10100 model calls');
  expect(calls()).toBe(0);
});

const FLOWS = [
  { a: ask(['in']), b: ask(['a', 'in'], { prompt: '{{in}}{{a}}{{in}}{{a}}' }) },
  { a: ask(['in'], { schema: { type: 'object' }, repairs: 2, model: ['a/small', 'b/small'], on_error: 'input' }) },
  {
    text: data('join', ['in'], { separator: '\n' }),
    cut: data('split', ['text'], { max_chars: 1500 }),
    all: map('cut', 64, { a: ask(['in']) }),
    b: ask(['all']),
  },
  { s: ask(['in']), all: { ...map('in', 64, { a: ask(['in', 's']) }), inputs: ['in', 's'] } },
  { s: ask(['in']), all: { kind: 'decision', inputs: ['in', 's'], each: CHOICE }, b: ask(['all']) },
].map(flow);

test.each(FLOWS.map((each, index) => [index, each]))('no run passes its ceiling: flow %i', async (_, flow_ir) => {
  const { chat, ceiling, calls } = await greedy((config) => ({
    ...config,
    offers: config.offers.map((offer) => ({ ...offer, price_in: 1, price_out: 2 })),
  }));
  const text = fc
    .tuple(fc.constantFrom('a ', 'é', '"\n'), fc.integer({ min: 1, max: 600 }))
    .map(([unit, count]) => unit.repeat(count));
  const holds = async (flow_input) => {
    const before = calls();
    const most = await ceiling(flow_ir, Buffer.byteLength(JSON.stringify(flow_input)));
    const { status, body } = await chat({ flow_ir, flow_input });
    expect(status).toBe(200);
    expect(calls() - before).toBeLessThanOrEqual(most.max_calls);
    expect(body.x_router.cost_usd).toBeLessThanOrEqual(most.max_cost_usd);
  };
  await fc.assert(fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 40, size: 'max' }), holds), {
    numRuns: 4,
    seed: 15,
  });
});

test('check and explain print it, and check points out a choose that pays for both arms', async () => {
  const constant = { kind: 'const', inputs: ['in'], value: 'x' };
  const paying = flow({ x: ask(['in']), y: constant, pick: data('choose', ['in', 'x', 'y']) });
  const judged = flow({ x: ask(['in']), y: constant, pick: data('choose', ['x', 'x', 'y']) });
  const config = configOf({ a: { url: 'http://a.invalid' } }, { routes: { r: 'paying.json' } });
  const cwd = folderWith({
    'flowir.yaml': JSON.stringify(config),
    'paying.json': JSON.stringify(paying, null, 2),
    'judged.json': JSON.stringify(judged),
  });
  const { code, stdout } = await runCli(
    ['check', 'flowir.yaml', 'paying.json', 'judged.json', '--input-bytes', '1000'],
    { cwd },
  );
  expect(code).toBe(0);
  expect(stdout.match(/^.*advice.*?x"/gm)).toEqual([
    'flowir.yaml: advice: route "r": "pick" pays for "x"',
    expect.stringMatching(/^paying\.json:\d+:\d+: advice: "pick" pays for "x"$/),
  ]);
  expect(stdout.match(/at most 1 model call, and \$0\.002\d+ for an input of 1000 bytes/g)).toHaveLength(3);
  expect((await runCli(['explain', 'paying.json'], { cwd })).stdout).toMatch(/ceiling: at most 1 model call, and \$/);
});

test("the manual's figure is what check prints", async () => {
  const { stdout } = await runCli(['explain', 'examples/map-reduce.json', '--input-bytes', '100000']);
  expect(readFileSync('docs/routing/cost.md', 'utf8')).toContain(/^ceiling: (.*)$/m.exec(stdout)[1]);
});
