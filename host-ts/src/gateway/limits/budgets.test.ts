import { PassThrough } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { anthropicWire } from '../../../test/support/anthropic-wire.ts';
import { configOf, flow, HELLO, llm, startGateway } from '../../../test/support/gateway.ts';
import { manualClock, settled } from '../../../test/support/manual-clock.ts';
import { completion, mockProvider, sendJson } from '../../../test/support/mock-provider.ts';
import { openaiWire } from '../../../test/support/openai-wire.ts';
import { lacksValkey, startValkey } from '../../../test/support/valkey.ts';
import { sendFrames, WIRES } from '../../../test/support/wires.ts';

const ANN = { headers: { authorization: 'Bearer ann-secret-key' } };
const says = (content) => ({ messages: [{ role: 'user', content }] });
const LONG = says('word '.repeat(30_000));
const usd = (input, output) => (3 * input + 15 * output) / 1e6;
const eventually = (check) => vi.waitFor(check, { timeout: 8000, interval: 5 });

/** One offer at $3 in and $15 out, and a key with $5 a day. Time stands still until `clock` is moved. */
async function setUp(answer, { api = 'openai', budget = 5, ...rest } = {}) {
  const main = await mockProvider(answer);
  const keys = [{ key_env: 'ANN', limits: { spend_per_day: budget } }];
  const config = configOf({ main: { ...main, api } }, { keys, heartbeat_ms: 10_000_000, ...rest });
  Object.assign(config.offers[0], { price_in: 3, price_out: 15 });
  const clock = manualClock();
  const output = new PassThrough();
  const start = () => startGateway(config, { env: { ANN: 'ann-secret-key' }, runtime: { clock }, output });
  const gateway = await start();
  const ask = (members = {}, at = gateway) => at.chat({ messages: HELLO, ...members }, ANN);
  /** Leaves after the provider has sent what it will, and `ms` have passed. */
  const leave = async (members = {}, ms = 0) => {
    const leaving = new AbortController();
    const at = main.calls.length;
    const reply = gateway.chat({ messages: HELLO, ...members }, { ...ANN, signal: leaving.signal }).catch(() => {});
    await eventually(() => expect(main.calls).toHaveLength(at + 1));
    await settled(gateway);
    clock.advance(ms);
    leaving.abort();
    await Promise.all([reply, main.calls[at].closed]);
  };
  const spent = async () => (await gateway.service.store.spent('ANN')).day;
  return { ...gateway, main, clock, output, start, ask, leave, spent };
}

/** A stream that stops short of its end. */
const begins = (wire, answer) => (_, response) => {
  const { opening, content } = wire.events(answer);
  sendFrames(response, [...opening, ...content]);
};

describe('a call that its client leaves', () => {
  test.each(WIRES)('costs little when it has hardly begun ($api)', async (wire) => {
    const answer = begins(wire, { text: 'Hi', usage: { input: 8, output: 1 } });
    const { leave, spent } = await setUp(answer, { api: wire.api });
    for (let i = 0; i < 10; i++) await leave({ stream: true }, 200);
    expect(await spent()).toBeGreaterThan(10 * usd(5, 1));
    expect(await spent()).toBeLessThan(0.005);
  });

  test.each(WIRES)('pays for the text or tool arguments that it received ($api)', async (wire) => {
    const half = 'word '.repeat(4000);
    const toolCalls = [{ name: 'save', args: JSON.stringify({ half }) }];
    const answer = begins(wire, { text: half, toolCalls, usage: { input: 8, output: 1 } });
    const { leave, spent } = await setUp(answer, { api: wire.api });
    await leave({ stream: true });
    expect(await spent()).toBeCloseTo(usd(0, 10_000), 3);
  });

  test('is booked at the input that Anthropic reported, and within its token limit', async () => {
    const answer = begins(anthropicWire, { text: 'Hi', usage: { input: 25_029, output: 1 } });
    const { leave, spent } = await setUp(answer, { api: 'anthropic' });
    await leave({ stream: true, max_tokens: 100, ...LONG }, 60_000);
    expect(await spent()).toBeCloseTo(usd(25_029, 100), 9);
  });

  test('pays for its input when the provider has reported 0 so far', async () => {
    const answer = begins(anthropicWire, { text: 'Hi', usage: { input: 0, output: 1 } });
    const { leave, spent } = await setUp(answer, { api: 'anthropic' });
    await leave({ stream: true, ...LONG });
    expect(await spent()).toBeCloseTo(usd(37_500, 0), 3);
  });

  test('pays for its input and the time that the model may have thought', async () => {
    const { leave, spent } = await setUp(() => {});
    await leave(LONG, 10_000);
    expect(await spent()).toBeCloseTo(usd(37_500, 600), 4);
  });

  test('does not pay for an image by its bytes', async () => {
    const { leave, spent } = await setUp(() => {});
    await leave(says([{ type: 'image_url', image_url: { url: `data:image/png;base64,${'A'.repeat(1e6)}` } }]));
    expect(await spent()).toBeCloseTo(usd(1600, 0), 4);
  });

  test('is logged with what was booked, as an estimate', async () => {
    const { leave, spent, output } = await setUp(begins(openaiWire, { text: 'Hi' }));
    let log = '';
    output.on('data', (bytes) => {
      log += bytes;
    });
    await leave({ stream: true }, 1000);
    await eventually(() => expect(log).toContain('"status":499'));
    const entry = JSON.parse(log.split('\n').find((line) => line.includes('"status":499')));
    expect(entry).toMatchObject({ cost_usd: null, known_cost_usd: 0, estimated_cost_usd: await spent() });
    expect(entry.estimated_cost_usd).toBeGreaterThan(0);
  });
});

test('a reply without usage shows its estimate, and a reply with it shows none', async () => {
  let usage = null;
  const { ask, spent } = await setUp(() => completion('word '.repeat(800), { usage }));
  const { x_router } = (await ask()).body;
  expect(x_router).toMatchObject({ cost_usd: null, estimated_cost_usd: await spent() });
  expect(x_router.estimated_cost_usd).toBeCloseTo(usd(0, 1000), 2);
  usage = undefined;
  expect((await ask()).raw).not.toContain('estimated');
});

describe.each(WIRES)('a $api outage', (wire) => {
  test.each([
    ['503', (_, response) => sendJson(response, 503, wire.errorBody(503, 'overloaded'))],
    ['529', (_, response) => sendJson(response, 529, wire.errorBody(529, 'overloaded'))],
    ['error event', (_, response) => sendFrames(response, [wire.errorEvent('overloaded')]).end()],
    ['broken connection', (_, response) => void response.destroy()],
  ])('is not billed: %s', async (_, answer) => {
    const { ask, spent } = await setUp(answer, { api: wire.api });
    for (const stream of [false, true]) expect((await ask({ stream, ...LONG })).status).toBe(502);
    expect(await spent()).toBe(0);
  });
});

describe('holds', () => {
  /** Answers only once `open` is called. */
  function gated() {
    let open = () => {};
    const opened = new Promise((resolve) => {
      open = resolve;
    });
    const usage = { prompt_tokens: 100, completion_tokens: 100 };
    return { open, answer: () => opened.then(() => completion('Hi', { usage })) };
  }

  test('queue 50 parallel calls on a fresh key, and all are served', async () => {
    const { answer, open } = gated();
    const fleet = await setUp(answer);
    const replies = Array.from({ length: 50 }, () => fleet.ask());
    await eventually(() => expect(fleet.main.calls).toHaveLength(21));
    await settled(fleet);
    expect(fleet.main.calls).toHaveLength(21);
    open();
    expect(new Set((await Promise.all(replies)).map(({ status }) => status))).toEqual(new Set([200]));
  });

  test('let a wide flow finish', async () => {
    const { answer, open } = gated();
    const { ask, spent } = await setUp(answer);
    const names = Array.from({ length: 24 }, (_, i) => `n${i}`);
    const nodes = Object.fromEntries(names.map((system) => [system, llm(['in'], { system })]));
    open();
    expect((await ask({ flow_ir: flow({ ...nodes, last: llm(names) }) })).status).toBe(200);
    expect(await spent()).toBeCloseTo(0.045, 9);
  });

  test('refuse the calls that wait once the budget is really spent', async () => {
    const { answer, open } = gated();
    const { ask, main } = await setUp(answer, { budget: 2.5 * usd(100, 100) });
    const replies = Array.from({ length: 8 }, () => ask());
    open();
    const statuses = (await Promise.all(replies)).map(({ status }) => status).sort();
    expect([statuses, main.calls.length]).toEqual([[200, 200, 200, 429, 429, 429, 429, 429], 3]);
  });

  test('forget a call whose client left while it waited', async () => {
    const { answer, open } = gated();
    const fleet = await setUp(answer, { budget: 0.1 });
    const first = fleet.ask();
    await eventually(() => expect(fleet.main.calls).toHaveLength(1));
    const leaving = new AbortController();
    const second = fleet.chat({ messages: HELLO }, { ...ANN, signal: leaving.signal }).catch(() => {});
    await settled(fleet);
    leaving.abort();
    await second.then(() => settled(fleet));
    open();
    expect([(await first).status, (await fleet.ask()).status, fleet.main.calls.length]).toEqual([200, 200, 2]);
  });

  test.skipIf(lacksValkey())('at one replica make a call at another wait', async () => {
    const server = await startValkey();
    onTestFinished(server.close);
    const { answer, open } = gated();
    const { ask, start, main } = await setUp(answer, { budget: 0.1, store: server.url });
    const other = await start();
    const replies = [ask()];
    await eventually(() => expect(main.calls).toHaveLength(1));
    replies.push(ask({}, other), ask({}, other));
    await settled(other);
    expect(main.calls).toHaveLength(1);
    open();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 200, 200]);
  });
});

test('a call that waits for a hold goes on when that ends, and needs no poll', async () => {
  const { ask, main } = await setUp(() => completion('Hi'), { budget: 0.5 });
  const { setTimeout: real } = globalThis;
  const polls = [];
  vi.spyOn(globalThis, 'setTimeout').mockImplementation((action, ms, ...rest) =>
    new Error().stack.includes('hold-queue') ? polls.push(action) : real(action, ms, ...rest),
  );
  const replies = await Promise.all(Array.from({ length: 12 }, () => ask({ max_tokens: 20_000 })));
  vi.restoreAllMocks();
  expect([replies.map(({ status }) => status), main.calls.length, polls.length]).toEqual([Array(12).fill(200), 12, 1]);
}, 20_000);

describe('a call that runs out of time', () => {
  const silentUnlessBrief = ({ raw }) => (raw.includes('Brief') ? completion('Yes') : undefined);

  test.each([{}, { flow_ir: flow({ say: llm(['in']) }) }])(
    'at a provider that hangs costs only its input (%#)',
    async (members) => {
      const { ask, main, clock, spent } = await setUp(silentUnlessBrief, { deadline_ms: 60_000 });
      const reply = ask(members);
      await eventually(() => expect(main.calls).toHaveLength(1));
      clock.advance(60_000);
      expect((await reply).status).toBe(504);
      await eventually(async () => expect(await spent()).toBeGreaterThan(0));
      expect(await spent()).toBeLessThan(usd(100, 0));
    },
  );

  test('at a provider that answers others is taken to have been written all that time', async () => {
    const { ask, main, clock, spent } = await setUp(silentUnlessBrief, { deadline_ms: 60_000 });
    const reply = ask();
    await eventually(() => expect(main.calls).toHaveLength(1));
    clock.advance(1000);
    await ask(says('Brief'));
    clock.advance(59_000);
    await reply;
    expect(await spent()).toBeGreaterThan(usd(0, 3600));
  });

  test('while it waits for holds says so', async () => {
    const gateway = await setUp(silentUnlessBrief, { budget: 0.01 });
    void gateway.ask().catch(() => {});
    await eventually(() => expect(gateway.main.calls).toHaveLength(1));
    const reply = gateway.ask({ flow_ir: flow({ say: llm(['in'], { timeout_ms: 2000 }) }) });
    await settled(gateway);
    await eventually(async () => {
      gateway.clock.advance(1000);
      expect(await Promise.race([reply, settled(gateway)])).toHaveProperty('status');
    });
    expect((await reply).body.error.message).toMatch(/within 2000 ms: it was waiting for other calls.*max_tokens/);
  });
});
