import { describe, expect, test, vi } from 'vitest';
import { answering, failing, startFleet, tried } from '../../../test/support/fleet.ts';
import { flow, HELLO, llm, policy } from '../../../test/support/gateway.ts';
import { manualClock, settled } from '../../../test/support/manual-clock.ts';
import { choices, completion, sendJson } from '../../../test/support/mock-provider.ts';
import { EMPTY_EVENTS, framesOf, sendFrames, speaking, WIRES, wireFleet } from '../../../test/support/wires.ts';

const QUIET = { heartbeat_ms: 10_000_000 };

/** A provider that says nothing by itself, and keeps its responses for the test. */
function silent() {
  const responses = [];
  return Object.assign((_, response) => void responses.push(response), { responses });
}

function withTime(fleet, clock) {
  const called = (name, times = 1) =>
    vi.waitFor(() => expect(fleet.mocks[name].calls).toHaveLength(times), { timeout: 4000, interval: 5 });
  const pass = async (ms) => {
    await settled(fleet);
    clock.advance(ms);
    await settled(fleet);
  };
  /** A client that leaves after `ms`. */
  const giveUp = async (ms, members = {}) => {
    const leaving = new AbortController();
    const before = fleet.mocks.a.calls.length;
    const reply = fleet.chat({ messages: HELLO, ...members }, { signal: leaving.signal }).catch(() => {});
    await called('a', before + 1);
    clock.advance(ms);
    leaving.abort();
    await Promise.all([reply, fleet.mocks.a.calls[before].closed]);
  };
  return { ...fleet, called, pass, giveUp };
}

async function setUp(answers, rest = {}) {
  const clock = manualClock();
  return withTime(await startFleet(answers, { runtime: { clock }, ...QUIET, ...rest }), clock);
}

describe.each(WIRES)('a $api stream', (wire) => {
  const start = async (a, b = speaking(wire, { text: 'second' })) => {
    const clock = manualClock();
    return withTime(await wireFleet(wire, { a, b }, { runtime: { clock }, ...QUIET }), clock);
  };

  test.each([
    ['from the start', undefined],
    ['after its opening', wire.events({ text: 'first' }).opening],
  ])('that is silent %s is answered by the next offer, which later requests prefer', async (_, frames) => {
    const { stream, called, pass, mocks } = await start((_, response) => void (frames && sendFrames(response, frames)));
    const reply = stream();
    await called('a');
    await pass(25_000);
    const { text, xRouter } = await reply;
    expect([text, xRouter.provider]).toEqual(['second', 'b']);
    expect(xRouter.decision_trace.decision_path[0]).toMatchObject({ provider: 'a', error: { code: 'timeout' } });
    await mocks.a.calls[0].closed;
    expect([(await stream()).text, mocks.a.calls.length]).toEqual(['second', 1]);
  });

  test('that shows signs of life is waited for', async () => {
    const a = silent();
    const { stream, called, pass, mocks } = await start(a);
    const reply = stream();
    await called('a');
    for (let beat = 0; beat < 4; beat++) {
      sendFrames(a.responses[0], [wire.api === 'bedrock' ? EMPTY_EVENTS.bedrock : ': thinking\n\n']);
      await pass(20_000);
    }
    sendFrames(a.responses[0], framesOf(wire, { text: 'first' })).end();
    expect([(await reply).text, mocks.b.calls.length]).toEqual(['first', 0]);
  });

  test('that was only slow still wins, and its standby is closed', async () => {
    const [a, b] = [silent(), silent()];
    const { stream, called, pass, mocks } = await start(a, b);
    const reply = stream();
    await called('a');
    await pass(25_000);
    await called('b');
    sendFrames(a.responses[0], framesOf(wire, { text: 'first' })).end();
    expect(await reply).toMatchObject({ text: 'first', done: true, xRouter: { provider: 'a' } });
    await mocks.b.calls[0].closed;
  });
});

test.each([
  ['a whole reply', {}, {}, 120_000],
  ['a whole reply under a short deadline', {}, { deadline_ms: 10_000 }, 5000],
  ["a flow's node", { flow_ir: flow({ say: llm(['in']) }) }, {}, 120_000],
])('%s comes from the next offer before the deadline', async (_, members, rest, ms) => {
  const { ask, called, pass, mocks } = await setUp({ a: silent(), b: answering }, rest);
  const reply = ask(members);
  await called('a');
  await pass(ms - 1);
  expect(mocks.b.calls).toHaveLength(0);
  await pass(1);
  expect((await reply).body.x_router.provider).toBe('b');
  expect(tried(await ask())).toBe('b');
});

test.each([
  ['embeddings', { input: 'x' }, () => ({ data: [{ index: 0, embedding: [1] }] }), 25_000],
  [
    'decisions',
    { state: 'x', questions: { q: { type: 'choice', instructions: 'Which?', criteria: { y: 'y', n: 'n' } } } },
    () => choices({ q: 'y' }),
    3500,
  ],
])('%s come from the next offer too', async (protocol, body, b, ms) => {
  const edit = ({ providers, offers }) => {
    for (const offer of offers) offer.protocol = protocol;
    if (protocol === 'decisions') for (const name in providers) providers[name].api = 'systemone';
  };
  const { post, called, pass, mocks } = await setUp({ a: silent(), b }, { edit });
  const ask = () => post(`/v1/${protocol}`, { model: 'small', ...body });
  const reply = ask();
  await called('a');
  await pass(ms);
  expect([(await reply).status, (await ask()).status, mocks.a.calls.length]).toEqual([200, 200, 1]);
});

test.each([
  ['the only offer', {}, {}],
  ['one whose standby fails', { b: failing(503) }, {}],
  [
    'one whose plan ends at a timeout',
    { b: answering },
    { policy_ir: policy({ plan: ['always', { action: 'abort' }] }) },
  ],
])('%s is not cut off', async (_, others, members) => {
  const a = silent();
  const { ask, called, pass } = await setUp({ a, ...others });
  const reply = ask(members);
  await called('a');
  await pass(500_000);
  sendJson(a.responses[0], 200, completion('late'));
  expect((await reply).body).toMatchObject({
    choices: [{ message: { content: 'late' } }],
    x_router: { provider: 'a' },
  });
});

test.each([
  ['first_token_timeout_ms', 90_000, true],
  ['timeout_ms', 200_000, false],
  ['timeout_ms', 10_000, false],
  ['timeout_ms', 10_000, true],
])("a provider's own %s of %i takes the place of the standby (stream: %s)", async (name, ms, stream) => {
  const edit = ({ providers }) => Object.assign(providers.a, { [name]: ms });
  const { ask, called, pass, mocks } = await setUp({ a: silent(), b: answering }, { edit });
  const reply = ask({ stream });
  await called('a');
  await pass(ms - 1);
  expect(mocks.b.calls).toHaveLength(0);
  await pass(1);
  expect((await reply).raw).toContain('"provider":"b"');
});

test('two silent offers are both left', async () => {
  const { ask, called, pass } = await setUp({ a: silent(), b: silent(), c: answering });
  const reply = ask();
  for (const name of 'ab') await called(name).then(() => pass(120_000));
  expect([(await reply).body.x_router.provider, tried(await ask())]).toEqual(['c', 'c']);
});

test('when its spell is over, one request tests a silent offer while the others avoid it', async () => {
  const a = silent();
  const { ask, called, pass, giveUp } = await setUp({ a, b: answering });
  await giveUp(110_000);
  await pass(30_000);
  const probe = ask();
  await called('a', 2);
  expect(tried(await ask())).toBe('b');
  sendJson(a.responses[1], 200, completion('back'));
  expect(tried(await probe)).toBe('a');
  void ask().catch(() => {});
  await called('a', 3);
  sendJson(a.responses[2], 200, completion('back'));
});

describe('clients that give up', () => {
  test.each([[{}], [{ stream: true }]])('open the breaker (%j)', async (members) => {
    const { ask, giveUp } = await setUp({ a: silent(), b: answering });
    for (let i = 0; i < 3; i++) await giveUp(2000, members);
    expect(tried(await ask())).toBe('b');
  });

  const slowFor = (prompt) => (call) => (call.body.messages[0].content === prompt ? undefined : completion('ok'));
  const HARD = { messages: [{ role: 'user', content: 'hard' }] };

  test('at once do not', async () => {
    const { ask, giveUp } = await setUp({ a: slowFor('hard'), b: answering });
    for (let i = 0; i < 4; i++) await giveUp(500, HARD);
    expect(tried(await ask())).toBe('a');
  });

  test('sooner than the offer usually answers do not', async () => {
    const a = silent();
    const { ask, called, pass, giveUp } = await setUp({ a, b: answering });
    const first = ask();
    await called('a');
    await pass(20_000);
    sendJson(a.responses[0], 200, completion('ok'));
    await first;
    // Each would fail to reach `a` if its breaker had opened.
    for (let i = 0; i < 4; i++) await giveUp(10_000);
    expect(a.responses).toHaveLength(5);
  });

  test('while the offer answers others do not', async () => {
    const { ask, chat, called, pass, mocks } = await setUp({ a: slowFor('hard'), b: answering });
    const leaving = new AbortController();
    for (let i = 0; i < 3; i++) chat(HARD, { signal: leaving.signal }).catch(() => {});
    await called('a', 3);
    await pass(60_000);
    await ask();
    leaving.abort();
    await Promise.all(mocks.a.calls.map((call) => call.closed));
    expect(tried(await ask())).toBe('a');
  });
});

test("a standby does not wait for the silent attempt's hold", async () => {
  const KEY = 'a-key-that-is-long-enough';
  const keys = [{ key_env: 'KEY', limits: { spend_per_day: 0.01 } }];
  const { chat, called, pass } = await setUp({ a: silent(), b: answering }, { keys, env: { KEY } });
  const reply = chat({ messages: HELLO }, { headers: { authorization: `Bearer ${KEY}` } });
  await called('a');
  await pass(120_000);
  expect((await reply).status).toBe(200);
});

test("a standby does not wait for the silent attempt's place among the calls", async () => {
  const { ask, called, pass } = await setUp({ a: silent(), b: answering }, { limits: { calls_in_flight: 1 } });
  const reply = ask();
  await called('a');
  await pass(120_000);
  expect((await reply).body.x_router.provider).toBe('b');
});

describe("a route's targets", () => {
  const targets = [{ model: 'a/small' }, { model: 'b/small' }];
  const routes = { either: flow({ call: { kind: 'model', inputs: ['in'], targets } }) };
  const EITHER = { model: 'either' };

  test.each([
    [false, 120_000],
    [true, 25_000],
  ])('a silent one is left for the next, and then avoided (stream: %s)', async (stream, ms) => {
    const { ask, called, pass, mocks } = await setUp({ a: silent(), b: answering }, { routes });
    const reply = ask({ ...EITHER, stream });
    await called('a');
    await pass(ms);
    expect((await reply).raw).toContain('"x_router":{"provider":"b"');
    const { body } = await ask(EITHER);
    expect([body.x_router.provider, body.x_router.cost_usd, mocks.a.calls.length]).toEqual(['b', 0.004, 1]);
    expect(JSON.stringify(body.x_router)).toContain('its breaker is open');
  });

  test("an llm node's silent model is left for the next too", async () => {
    const { ask, called, pass } = await setUp({ a: silent(), b: answering });
    const reply = ask({ flow_ir: flow({ call: { kind: 'llm', model: ['a/small', 'b/small'], inputs: ['in'] } }) });
    await called('a');
    await pass(120_000);
    expect((await reply).body.x_router.provider).toBe('b');
  });

  test('a slow one answers when the next fails', async () => {
    const a = silent();
    const { ask, called, pass } = await setUp({ a, b: failing(503) }, { routes });
    const reply = ask(EITHER);
    await called('a');
    await pass(120_000);
    await called('b');
    sendJson(a.responses[0], 200, completion('late'));
    expect((await reply).body.x_router.provider).toBe('a');
  });

  test('whose breakers are all open are still tried', async () => {
    let a = failing(503);
    const { ask } = await setUp({ a: (...args) => a(...args), b: failing(503) }, { routes });
    for (let i = 0; i < 4; i++) expect((await ask(EITHER)).status).toBe(502);
    a = answering;
    expect((await ask(EITHER)).body.x_router.provider).toBe('a');
  });
});

describe('what one account alone has met', () => {
  const env = { A: 'a'.repeat(32), B: 'b'.repeat(32) };
  const keys = [{ key_env: 'A' }, { key_env: 'B' }];
  const slow = { messages: [{ role: 'user', content: 'Slow' }] };
  const unless = (answer) => (call, response) => (call.raw.includes('Slow') ? answer(call, response) : answering());

  async function twoKeys(answers) {
    const clock = manualClock();
    const fleet = await startFleet(answers, { runtime: { clock }, ...QUIET, env, keys });
    const as = (key) => {
      const headers = { authorization: `Bearer ${env[key]}` };
      const chat = (body, options?) => fleet.chat(body, { ...options, headers });
      return { ...withTime({ ...fleet, chat }, clock), ask: (members = {}) => chat({ messages: HELLO, ...members }) };
    };
    return [as('A'), as('B')];
  }

  test('steers that account when it would not wait, and no other', async () => {
    const [a, b] = await twoKeys({ a: unless(silent()), b: answering });
    for (let i = 0; i < 3; i++) await a.giveUp(1100, slow);
    expect([tried(await a.ask()), tried(await b.ask()), tried(await a.ask())]).toEqual(['b', 'a', 'a']);
  });

  test('steers all once a second account has given up too', async () => {
    const [a, b] = await twoKeys({ a: silent(), b: answering });
    for (const each of [a, a, a, b]) await each.giveUp(1100);
    expect([tried(await a.ask()), tried(await b.ask())]).toEqual(['b', 'b']);
  });

  test("keeps no other from a model's only offer, though the provider asked for a pause", async () => {
    const [a, b] = await twoKeys({ a: unless(failing(503, 'no', { 'retry-after': '30' })) });
    for (let i = 0; i < 3; i++) await a.ask(slow);
    expect([(await a.ask()).status, (await b.ask()).status]).toEqual([503, 200]);
  });

  test('keeps no other from an offer that it is testing, when the spare has failed', async () => {
    const [a, b] = await twoKeys({ a: unless(silent()), b: failing(500) });
    await a.giveUp(26_000, { ...slow, stream: true, model: 'a/small' });
    void a.ask({ ...slow, stream: true, model: 'a/small' }).catch(() => {});
    await a.called('a', 2);
    expect(tried(await b.ask())).toBe('ba');
  });
});
