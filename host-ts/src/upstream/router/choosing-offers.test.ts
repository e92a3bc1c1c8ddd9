import { expect, test } from 'vitest';
import { answering, failing, startFleet, tried } from '../../../test/support/fleet.ts';
import { flow, llm, policy } from '../../../test/support/gateway.ts';
import { completion, USAGE } from '../../../test/support/mock-provider.ts';

const only = (provider) => policy({ pred: ['provider_eq', provider] });
const three = { a: answering, b: answering, c: answering };
const named = {
  profiles: { second: only('b') },
  routes: { third: flow({ say: llm(['in'], { policy: only('c') }) }) },
  edit: ({ offers }) => Object.assign(offers[2], { family: 'org/large' }),
};

test.each([
  [{}, 'a'],
  [{ model: '' }, 'a'],
  [{ model: 'small' }, 'a'],
  [{ model: 'b/small' }, 'b'],
  [{ model: 'org/large' }, 'c'],
  [{ model: 'c/org/large' }, 'c'],
  [{ model: 'family:org/large' }, 'c'],
  [{ model: 'pin:b/small' }, 'b'],
  [{ model: 'profile:second' }, 'b'],
  [{ model: 'third' }, 'c'],
  [{ model: 'anything', policy_ir: only('b') }, 'b'],
  [{ model: 'b/small', policy_ir: policy() }, 'a'],
  [{ model: 'third', policy_ir: policy() }, 'a'],
  [{ model: 'pin:b/small', policy_ir: policy() }, 'b'],
  [{ model: 'family:org/large', policy_ir: policy() }, 'c'],
])('request %# is served by the offer that it names', async (members, provider) => {
  const { ask, mocks, callCount } = await startFleet(three, named);
  expect((await ask(members)).body.x_router).toMatchObject({ provider, served_model_id: `${provider}-small` });
  expect(mocks[provider].calls[0].body.model).toBe(`${provider}-small`);
  expect(callCount()).toBe(1);
});

test('a name that means nothing is not found', async () => {
  const { ask } = await startFleet({ a: answering, judge: answering });
  for (const model of ['smal', 'z/small', 'pin:small', 'family:', 'profile:none', 'jev', '__proto__']) {
    const { status, body } = await ask({ model });
    expect([status, body.error], model).toMatchObject([404, { code: 'model_not_found', param: 'model' }]);
  }
  expect((await ask({ model: 'smal' })).body.error.message).toContain('did you mean "small"');
});

test.each([
  ['a pin', { model: 'pin:b/small' }],
  ['a profile', { model: 'profile:second' }],
  ['a route', { model: 'third' }],
  ['a policy', { policy_ir: only('b') }],
  ['a chain', { policy_ir: policy({ pred: ['top'], selector: ['chain', [{ provider: 'b', model: 'small' }]] }) }],
  ['a flow', { flow_ir: flow({ say: llm(['in'], { policy: only('b') }) }) }],
])('the envelope binds %s', async (_, members) => {
  const { ask, callCount } = await startFleet(three, { ...named, envelope: ['cmp', 'price_in', 'le', 1] });
  const { status, body } = await ask(members);
  expect([status, body.error.code, callCount()]).toEqual([503, 'no_candidates', 0]);
  expect(body.error.message).toContain('b/small (cmp:price_in:le)');
});

test('the envelope binds fallbacks', async () => {
  const { ask } = await startFleet({ a: failing(500), b: answering }, { envelope: ['provider_eq', 'a'] });
  expect(tried(await ask())).toBe('a');
});

test('the envelope binds a listed model under its wire name, where any model may be named', async () => {
  const edit = ({ providers }) => Object.assign(providers.a, { any_model: true });
  const { ask } = await startFleet({ a: answering }, { edit, envelope: ['not', ['family_eq', 'small']] });
  for (const model of ['a-small', 'a/a-small', 'pin:a/a-small']) expect((await ask({ model })).status).toBe(503);
  expect((await ask({ model: 'new' })).body.x_router).toMatchObject({ served_model_id: 'new', cost_usd: null });
});

test.each([
  [{ tools: [{ type: 'function', function: { name: 'f' } }] }, 'tools'],
  [{ messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:,' } }] }] }, 'vision'],
  [{ response_format: { type: 'json_object' } }, 'json_mode'],
  [{ response_format: { type: 'json_schema' } }, 'json_mode'],
  [{ tools: [], response_format: { type: 'text' } }, undefined],
])('the needs of request %# choose the offer', async (members, need) => {
  const { ask } = await startFleet(three, {
    edit: ({ offers }) => (offers[0].capabilities = { supports_tools: false }),
  });
  const { provider, decision_trace } = (await ask(members)).body.x_router;
  expect([provider, decision_trace.rejected[0]?.reason]).toEqual(
    need ? ['b', `missing_capability:${need}`] : ['a', undefined],
  );
});

test('a sampled order is fresh each time, and the seed in its trace repeats it', async () => {
  let draws = 0;
  const { ask } = await startFleet(three, { runtime: { random: () => (++draws * 0.137) % 1 } });
  const policy_ir = policy({ selector: ['sample', 100] });
  const winners = new Set();
  for (let i = 0; i < 8; i++) {
    const { seed, ranked } = (await ask({ policy_ir })).body.x_router.decision_trace;
    expect((await ask({ policy_ir, seed })).body.x_router.decision_trace).toMatchObject({ seed, ranked });
    winners.add(ranked[0].provider);
  }
  expect(winners.size).toBeGreaterThan(1);
});

const clamp = ['clamp_param', 'max_tokens', 1, 50];
test.each([
  [['set_param', 'temperature', 0], { temperature: 1 }, { temperature: 0 }],
  [['set_param', 'timeout_ms', 5000], {}, {}],
  [['inject_seed', 'seed'], { seed: 7 }, { seed: 7 }],
  [['seq', ['inject_seed', 'seed'], ['jitter', 'top_p', 0.5]], { top_p: 0.5 }, { top_p: 0.5 }],
  [clamp, {}, {}],
  [clamp, { max_tokens: 99 }, { max_tokens: 50 }],
  [clamp, { max_completion_tokens: 99 }, { max_completion_tokens: 50 }],
  [clamp, { max_completion_tokens: 9, max_tokens: 99 }, { max_completion_tokens: 9 }],
])('the transform %j turns %j into %j', async (xform, given, sent) => {
  const { ask, mocks } = await startFleet({ a: answering });
  await ask({ policy_ir: policy({ xform }), ...given });
  const { model, messages, ...params } = mocks.a.calls[0].body;
  expect(params).toEqual(sent);
});

test("a fallback does not inherit the failed attempt's transform", async () => {
  const { ask, mocks } = await startFleet({ a: failing(500), b: answering });
  await ask({ policy_ir: policy({ xform: ['when', ['provider_eq', 'a'], ['set_param', 'top_p', 0]] }), top_p: 1 });
  expect([mocks.a.calls[0].body.top_p, mocks.b.calls[0].body.top_p]).toEqual([0, 1]);
});

test('transforms that the host does not apply are refused at admission', async () => {
  const { ask, callCount } = await startFleet({ a: answering });
  for (const xform of [
    ...['model', 'messages', 'base_url', 'api_key', '__proto__'].map((name) => ['set_param', name, 'x']),
    ['when', ['bot'], ['seq', clamp, ['inject_seed', 'model']]],
    ['custom', 'mine'],
    ['filter_text', ['trim']],
  ]) {
    const policy_ir = policy({ xform });
    expect((await ask({ policy_ir })).body.error).toMatchObject({ code: 'invalid_policy', param: 'policy_ir/4' });
    expect((await ask({ flow_ir: flow({ say: llm(['in'], { policy: policy_ir }) }) })).body.error).toMatchObject({
      code: 'invalid_flow',
      param: 'flow_ir/1/say/policy/4',
    });
  }
  expect(callCount()).toBe(0);
});

test("unknown members pass through as written; ours and the caller's key do not", async () => {
  const { chat, mocks } = await startFleet({ a: answering });
  const kept = '"messages":[{"role":"user","content":"é"}],"odd":{"10":1.50,"2":9007199254740993},"__proto__":null';
  const ours = `"policy_ir":${JSON.stringify(policy())},"flow_ir":null,"flow_input":null,"x_router":{}`;
  await chat(`{${ours},${kept}}`, { headers: { authorization: 'Bearer mine' } });
  expect(mocks.a.calls[0].raw).toBe(`{"model":"a-small",${kept}}`);
  expect(mocks.a.calls[0].headers.authorization).toBeUndefined();
});

test.each([
  ['usage at its prices', answering, 0.002, 0.002],
  ['what was reported', () => completion('ok', { usage: { ...USAGE, cost: 0.5 } }), 0.5, 0.5],
  ['unknown without usage', () => completion('ok', { usage: null }), null, 0],
  ['unknown with half of it', () => completion('ok', { usage: { prompt_tokens: 5 } }), null, 0],
  ['nothing for a 4xx', failing(429), 0.004, 0.004],
  ['nothing for a 5xx', failing(500), 0.004, 0.004],
  ['its usage though the reply is rejected', () => ({ choices: [], usage: USAGE }), 0.006, 0.006],
])('the first attempt costs %s', async (_, a, cost_usd, known_cost_usd) => {
  const { ask } = await startFleet({ a, b: answering });
  expect((await ask()).body.x_router).toMatchObject({ cost_usd, known_cost_usd });
});

test('a request that no offer has the capability for is not to be sent again', async () => {
  const edit = ({ offers }) => (offers[0].capabilities = { supports_tools: false });
  const { ask } = await startFleet({ a: answering }, { edit });
  const { status, headers, body } = await ask({ tools: [{ type: 'function', function: { name: 'f' } }] });
  expect([status, headers.get('x-should-retry')]).toEqual([503, 'false']);
  expect(body.error.message).toMatch(/missing_capability:tools.*its offer's capabilities/);
});
