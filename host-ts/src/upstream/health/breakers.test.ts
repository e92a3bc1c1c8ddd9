import { expect, test } from 'vitest';
import { answering, failing, startFleet, tried } from '../../../test/support/fleet.ts';
import { flow, llm, policy } from '../../../test/support/gateway.ts';
import { systemClock } from '../../base/time/clock.ts';

/** `state.answer` is what provider `a` does, and `state.now` is the time. */
async function setUp(answer, rest = {}) {
  const state = { answer, now: 0 };
  const runtime = { clock: { ...systemClock, now: () => state.now } };
  const fleet = await startFleet({ a: (...args) => state.answer(...args), b: answering }, { runtime, ...rest });
  const repeat = async (times, members?) => {
    const paths = [];
    while (paths.length < times) paths.push(tried(await fleet.ask(members)));
    return paths.join(' ');
  };
  return { ...fleet, state, repeat };
}

test.each([500, 429, 401, 402, 404])('three replies of %i in a row open the breaker for 30 s', async (status) => {
  const { state, repeat } = await setUp(failing(status));
  expect(await repeat(4)).toBe('ab ab ab b');
  Object.assign(state, { answer: answering, now: 29_999 });
  expect(await repeat(1)).toBe('b');
  state.now = 30_000;
  expect(await repeat(1)).toBe('a');
});

test('a success starts the count again', async () => {
  const { state, repeat } = await setUp(failing(500));
  await repeat(2);
  state.answer = answering;
  await repeat(1);
  state.answer = failing(500);
  expect(await repeat(4)).toBe('ab ab ab b');
});

test('refused connections count against health and cost nothing', async () => {
  const { mocks, ask, repeat } = await setUp(answering);
  mocks.a.close();
  expect((await ask()).body.x_router.cost_usd).toBe(0.004);
  expect(await repeat(3)).toBe('ab ab b');
});

test("the operator's timeout counts against health", async () => {
  const { repeat } = await setUp(() => {}, { edit: ({ providers }) => Object.assign(providers.a, { timeout_ms: 20 }) });
  expect(await repeat(4)).toBe('ab ab ab b');
});

const opening = policy({ plan: ['always', { action: 'disable_provider', open_breaker_ms: 60_000 }] });
const node = (options) => ({ flow_ir: flow({ say: llm(['in'], options) }) });

test.each([
  ['bad requests', failing(400), {}, 4],
  ['long prompts', failing(413), {}, 4],
  ['flagged input', failing(403, 'flagged by moderation'), {}, 4],
  ['unclassified 4xx replies', failing(409), {}, 4],
  ['echoed words about credit', failing(400, 'Unrecognized argument: insufficient_quota'), {}, 4],
  ['echoed words about keys', failing(400, 'Unrecognized argument: API_KEY_INVALID'), {}, 4],
  ['content that a node rejects', answering, node({ output_format: 'json' }), 4],
  ['short policy timeouts', () => {}, { policy_ir: policy({ xform: ['set_param', 'timeout_ms', 20] }) }, 4],
  ['short node timeouts', () => {}, node({ timeout_ms: 20 }), 4],
  ['disable_provider and open_breaker_ms', failing(500), { policy_ir: opening }, 1],
  ['fail plans in a flow', failing(500), node({ policy: opening }), 1],
])("one caller's %s do not hurt the next", async (_, answer, members, times) => {
  const { state, ask, repeat } = await setUp(answer);
  for (let i = 0; i < times; i++) expect((await ask(members)).raw).toContain('"error"');
  state.answer = answering;
  expect(await repeat(1)).toBe('a');
});

test("the operator's open_breaker_ms is shared", async () => {
  const { state, repeat } = await setUp(failing(500), { profiles: { strict: opening } });
  await repeat(1, { model: 'profile:strict' });
  Object.assign(state, { answer: answering, now: 59_999 });
  expect(await repeat(1)).toBe('b');
  state.now = 60_000;
  expect(await repeat(1)).toBe('a');
});

test("an upload that the provider does not have is the caller's mistake", async () => {
  const { ask } = await startFleet({ a: failing(404, 'No such File object: file-abc123') });
  expect(await ask()).toMatchObject({ status: 400, body: { error: { code: 'bad_request' } } });
});
