import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Core } from '../../ir/lua/core.ts';
import { Flowir, flow, p, policy } from './index.ts';

async function open(options) {
  const flowir = await Flowir.open({ env: {}, ...options });
  onTestFinished(() => flowir.close());
  return flowir;
}

const question = { type: 'choice', instructions: 'Even or odd?', criteria: { even: 'Even', odd: 'Odd' } };
const parity = ({ state, questions }) => ({
  answers: Object.fromEntries(
    Object.keys(questions).map((id) => [id, { type: 'choice', choice: state[id].n % 2 ? 'odd' : 'even' }]),
  ),
  usage: { cost: 0.25 },
});

test('a document that multiplies its input fails with a code, and leaves the process alive', async () => {
  const flowir = await open({ providers: { echo: { chat: () => 'Hi' } } });
  const document = flow((f) => {
    let node = f.node('rewrite', [f.input], { prompt_template: '{{prompt}}'.repeat(1000) });
    for (let i = 0; i < 50; i++) node = f.node('rewrite', [node], { prompt_template: '{{prompt}}.' });
    return node;
  });
  await expect(flowir.run(document, { messages: 'a'.repeat(30_000) })).rejects.toMatchObject({
    code: 'request_too_large',
  });
});

test('the builder gives the example its identity', async () => {
  const text = readFileSync('examples/ticket-triage.json', 'utf8');
  const { classify, draft } = JSON.parse(text)[1];
  const built = flow((f) => {
    const support = f.select(f.input, f.decision(f.input, { each: classify.each }), {
      equals: 'support',
    });
    const options = { output_format: 'json', context: 'inputs', max_tokens: 4096, skip_empty: true };
    return f.overlay(f.input, f.llm(support, { system: draft.system, ...options }));
  });
  const flowir = await open();
  expect(await flowir.identify(built)).toEqual(await flowir.identify(`\uFEFF${text}`));
});

test('the builder has every operation of the policy language', async () => {
  const core = await Core.create();
  const described = JSON.parse(await core.request(Buffer.from('{"op":"describe"}')));
  expect(
    Object.values(p)
      .map((make) => make()[0])
      .sort(),
  ).toEqual(Object.keys(described.operations).sort());
  await core.close();
});

test('big integers reach an injected provider and come back', async () => {
  const chat = ({ messages }) => ({ text: messages.at(-1).content, usage: { input: 1000, output: 500 } });
  const flowir = await open({ providers: { echo: { chat, price_in: 1, price_out: 2 } } });
  const echo = flow((f) => f.llm(f.input, { system: '', output_format: 'json' }));
  const { output, text, cost } = await flowir.run(echo, { input: { id: 9007199254740993n, none: null } });
  expect([output, text, cost]).toEqual([
    { id: 9007199254740993n, none: null },
    '{"id":9007199254740993,"none":null}',
    0.002,
  ]);
});

test("an injected provider's error takes the fail plan", async () => {
  const busy = () => Promise.reject(Object.assign(new Error('Busy'), { status: 429 }));
  const flowir = await open({
    providers: { first: { chat: busy, price_in: 1 }, second: { chat: () => '42', price_in: 2 } },
  });
  const ask = (options) =>
    flowir.run(
      flow((f) => f.llm(f.input, { id: 'ask', system: '', ...options })),
      { messages: 'Hi' },
    );
  expect(await ask()).toMatchObject({ output: '42', cost: null, trace: { provider: 'second' } });
  await expect(ask({ policy: policy({ where: p.providerEq('first') }) })).rejects.toMatchObject({
    code: 'rate_limit',
    node: 'ask',
    trace: { cost_usd: 0 },
  });
});

test('an abort reaches the provider', async () => {
  const controller = new AbortController();
  let seen: AbortSignal | undefined;
  const chat = (_, { signal }) => {
    seen = signal;
    setImmediate(() => controller.abort());
    return new Promise(() => {});
  };
  const flowir = await open({ providers: { slow: { chat } } });
  const running = flowir.run(
    flow((f) => f.llm(f.input, { system: '' })),
    { messages: 'Hi', signal: controller.signal },
  );
  await expect(running).rejects.toMatchObject({ code: 'cancelled' });
  expect(seen?.aborted).toBe(true);
});

test('faults come all at once, and a bad configuration has its own code', async () => {
  const flowir = await open();
  const bad = flow((f) => f.llm(f.input, { id: 'a', system: '', max_token: 5, timeout_ms: 0 }));
  expect(await flowir.check(bad)).toMatchObject([
    { path: '/1/a/max_token', suggestion: 'max_tokens' },
    { path: '/1/a/timeout_ms' },
  ]);
  await expect(flowir.run(bad)).rejects.toMatchObject({ name: 'FlowirError', code: 'invalid_flow' });
  await expect(Flowir.open({ config: { offer: [] } })).rejects.toMatchObject({ code: 'invalid_config' });
});

test('a pipeline runs, and its events are plain values', async () => {
  const events = [];
  const flowir = await open({ providers: { small: { chat: () => 'Hi' } }, onEvent: (event) => events.push(event) });
  const traced = flow((f) =>
    f.node('model', f.node('trace', [f.input, f.input], { ports: ['said'] }), { targets: ['small'] }),
  );
  expect((await flowir.run(traced, { messages: 'Hello' })).output).toBe('Hi');
  expect(events).toMatchObject([{ type: 'pipeline.trace', 'port.said': 'Hello' }]);
});

test('triage takes any number of records, of any size, and loses none', async () => {
  const sizes = [];
  const decide = (request) => {
    sizes.push(Object.keys(request.questions).length);
    if (Object.values(request.state).some(({ n }) => n === 999)) throw Object.assign(new Error('No'), { status: 400 });
    return parity(request);
  };
  const flowir = await open({ providers: { judge: { decide } } });
  const records = new Map(
    Array.from({ length: 1000 }, (_, n) => [`${'ticket '.repeat(30)}${n}`, { n, text: 'é'.repeat(n % 7 ? 10 : 900) }]),
  );
  records.set('huge', { n: 0, text: 'x'.repeat(40_000) });
  const { results, failures, knownCost } = await flowir.triage(records, { question });

  for (const [id, { choice }] of results) expect(choice).toBe(records.get(id).n % 2 ? 'odd' : 'even');
  expect(failures.map(({ error }) => error.code)).toEqual(['node_failed', 'bad_request']);
  expect([...results.keys(), ...failures.flatMap(({ ids }) => ids)].sort()).toEqual([...records.keys()].sort());
  expect(results.size).toBeGreaterThan(870);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(32);
  expect(knownCost).toBeGreaterThan(0);
});

test('triage can go on to select from each batch', async () => {
  const flowir = await open({ providers: { judge: { decide: parity } } });
  const records = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`t${n}`, { n }]));
  const each = (f, batch, answers) => f.select(batch, answers, { id: 'odd', equals: 'odd' });
  const { results, cost } = await flowir.triage(records, { question, each });
  expect([...results]).toEqual(Object.entries(records).filter(([, { n }]) => n % 2));
  expect(cost).toBe(7 * 0.25);
});
