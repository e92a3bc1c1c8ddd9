import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import { configOf, flow, HELLO, llm, policy, startGateway } from '../../../test/support/gateway.ts';
import { choices, completion, mockProvider } from '../../../test/support/mock-provider.ts';
import { identify } from '../../app/http/access.ts';
import { ENDPOINTS } from '../../app/http/endpoints/index.ts';
import { isLoopback } from '../../base/loopback.ts';

const env = { APP: 'app-key-8c1f', ROOT: 'root-key-52d9' };
const bearer = (key = env.APP) => ({ authorization: `Bearer ${key}` });
const calling = (...targets) => flow({ m: { kind: 'model', inputs: ['in'], targets } });
const questions = { q: { type: 'choice', instructions: 'Pick', criteria: { a: 'A', b: 'B' } } };

/** Every offer at `other` is cheaper than any at `mine`, so a policy that could reach it would. */
async function setUp(key = {}, rest = {}) {
  const answer = ({ path }) =>
    path.endsWith('/embeddings') ? { data: [{ index: 0, embedding: [1] }] } : completion('Hi');
  const mine = await mockProvider(answer);
  const other = await mockProvider(answer);
  const judge = await mockProvider(() => choices({ q: 'a' }));
  const config = configOf(
    { other, mine, judge },
    {
      routes: { open: calling('inner'), inner: calling('large'), 'bob/private': flow({ a: llm(['in']) }) },
      keys: [
        { key_env: 'APP', user_id: 'ana', ...key },
        { key_env: 'ROOT', admin: true },
      ],
      ...rest,
    },
  );
  config.offers[0].family = 'large';
  config.offers.push(
    { provider: 'other', family: 'wide', protocol: 'embeddings', price_in: 1 },
    { provider: 'mine', family: 'narrow', protocol: 'embeddings', price_in: 2 },
  );
  const started = await startGateway(config, { env });
  const post = (path, body) => started.post(path, body, { headers: bearer() });
  const ask = (body) => post('/v1/chat/completions', { messages: HELLO, ...body });
  const names = async () =>
    (await (await fetch(`${started.url}/v1/models`, { headers: bearer() })).json()).data.map(({ id }) => id);
  return { ...started, mine, other, judge, post, ask, names };
}

const CHATS = [
  ['/v1/chat/completions', (model) => ({ model, messages: HELLO })],
  ['/v1/responses', (model) => ({ model, input: 'Hello' })],
  ['/v1/messages', (model) => ({ model, messages: HELLO, max_tokens: 9 })],
  ['/v1beta/models/MODEL:generateContent', () => ({ contents: [{ parts: [{ text: 'Hello' }] }] })],
];

const pathOf = ({ path }) => path.replace(/\{\w+\}/g, 'x');

describe('keys', () => {
  test('every endpoint but the open ones needs a key, and the admin ones an admin key', async () => {
    const { url } = await setUp();
    for (const endpoint of ENDPOINTS) {
      const status = async (headers) => {
        const response = await fetch(url + pathOf(endpoint), { method: endpoint.method, headers });
        await response.body?.cancel();
        return response.status;
      };
      const where = endpoint.path;
      if (endpoint.open) {
        expect(pathOf(endpoint)).not.toMatch(/^\/(v1|x\/|metrics)/);
        continue;
      }
      expect([await status({}), await status(bearer('wrong'))], where).toEqual([401, 401]);
      expect((await status(bearer())) === 403, where).toBe(!!endpoint.admin);
      expect([401, 403], where).not.toContain(await status(bearer(env.ROOT)));
    }
  });

  test('a key is taken wherever an SDK puts it, and appears in no reply, event or provider call', async () => {
    const { url, service, mine } = await setUp({}, { routes: {} });
    const seen = [];
    service.monitors.push({ onEvent: (event) => seen.push(event) });
    for (const [key, status] of [
      [env.APP, 200],
      [`${env.APP}x`, 401],
    ]) {
      const named = ['x-api-key', 'x-goog-api-key', 'api-key'].map((name) => ['', { [name]: key }]);
      for (const [query, headers] of [['', bearer(key)], [`?key=${key}`, {}], ...named]) {
        const body = JSON.stringify({ model: 'small', messages: HELLO });
        const response = await fetch(`${url}/v1/chat/completions${query}`, { method: 'POST', headers, body });
        expect(response.status).toBe(status);
        seen.push(await response.text(), [...response.headers]);
      }
    }
    expect(JSON.stringify([seen, mine.calls])).not.toContain(env.APP);
  });

  test.each([
    [{ token_id: 'ROOT' }, /would share its spend/],
    [{ token_id: env.ROOT }, /must not be a key/],
    [{ models: ['smal'] }, /did you mean "small"/],
    [{ models: ['profile:default'] }, /list those instead/],
    [{ envelope: ['nonsense'] }, /envelope/],
  ])('%j does not load', async (key, message) => {
    const error = await setUp(key).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain(env.ROOT);
  });

  test('two keys share an account only as one holder', async () => {
    const keys = (user_id) => ({
      keys: [
        { key_env: 'APP', token_id: 't', user_id: 'ana' },
        { key_env: 'ROOT', token_id: 't', user_id },
      ],
    });
    await expect(setUp({}, keys('bob'))).rejects.toThrow(/would share its spend/);
    const { gateway } = await setUp({}, keys('ana'));
    expect([...gateway.settings.callers.values()].map(({ account }) => account)).toEqual(['t', 't']);
  });
});

describe('a list of models', () => {
  test.for(CHATS)('it and inline: false bind %s', async ([path, bodyOf], { skip }) => {
    const { post, other } = await setUp({ models: ['small'], inline: false });
    const send = (model, more) => post(path.replace('MODEL', model), { ...bodyOf(model), ...more });
    const first = await send('small');
    if (first.raw.includes('there is no endpoint')) skip();
    expect(first.status).toBe(200);
    expect((await send('large')).status).toBe(404);
    expect((await send('small', { policy_ir: policy() })).status).toBe(403);
    expect((await send('small', { flow_ir: calling('small') })).status).toBe(403);
    expect(other.calls).toEqual([]);
  });

  test('no name, flow, policy or other kind of call leaves it', async () => {
    const { ask, post, other, judge, mine } = await setUp({ models: ['small', 'narrow'] });
    for (const model of ['large', 'other/large', 'pin:other/large', 'family:large', 'open', 'bob/private']) {
      expect((await ask({ model })).status, model).toBe(404);
      expect((await ask({ flow_ir: calling(model) })).status, model).toBe(404);
    }
    for (const body of [
      {},
      { model: 'profile:default' },
      { policy_ir: policy() },
      { model: 'open', policy_ir: policy() },
      { flow_ir: flow({ a: llm(['in']) }) },
    ])
      expect((await ask(body)).body.x_router.provider).toBe('mine');
    expect((await post('/v1/embeddings', { model: 'wide', input: 'a' })).status).toBe(404);
    expect((await post('/v1/embeddings', { input: 'a', policy_ir: policy() })).body.x_router.provider).toBe('mine');
    expect((await post('/v1/decisions', { model: 'jev', state: 'a', questions })).status).toBe(404);
    await post('/v1/decisions', { state: 'a', questions });
    const before = mine.calls.length;
    const turn = [...HELLO, { role: 'assistant', content: 'word '.repeat(2000) }];
    await post('/v1/compact', { messages: [...turn, ...turn, ...HELLO], keep_recent: 1, policy_ir: policy() });
    expect(mine.calls.length).toBeGreaterThan(before);
    expect([...other.calls, ...judge.calls]).toEqual([]);
  });

  test("a listed route calls what it names, but lends nothing to the rest of a caller's flow", async () => {
    const { ask, other, mine } = await setUp({ models: ['small', 'open'] });
    expect((await ask({ model: 'open' })).body.x_router.provider).toBe('other');
    expect((await ask({ model: 'inner' })).status).toBe(404);
    const first = { kind: 'model', inputs: ['in'], targets: ['open'] };
    await ask({ flow_ir: flow({ first, next: { kind: 'model', inputs: ['first'], targets: ['profile:default'] } }) });
    expect([other.calls.length, mine.calls.length]).toEqual([2, 1]);
  });

  test("a middleware calls its own models, and passes the request on under the key's list", async () => {
    const pipeline = flow({ check: llm(['in']), m: { kind: 'model', inputs: ['check'], passthrough: true } });
    const { ask, other, mine } = await setUp({ models: ['small'] }, { middlewares: [{ pipeline }] });
    expect((await ask({ model: 'large' })).status).toBe(404);
    expect((await ask({ model: 'profile:default' })).status).toBe(200);
    expect([other.calls.length, mine.calls.length]).toEqual([1, 1]);
  });

  test("the key's envelope binds inside a listed route", async () => {
    const { ask, other } = await setUp({ models: ['open'], envelope: ['cmp', 'price_in', 'ge', 2] });
    expect((await ask({ model: 'open' })).status).toBe(503);
    expect(other.calls).toEqual([]);
  });

  test.each([
    [{ models: ['small', 'open'] }, ['open']],
    [{ envelope: ['cmp', 'price_out', 'ge', 4] }, ['open', 'inner', 'bob/private']],
  ])('%j is shown only what it may use', async (key, routes) => {
    const { ask, post, names } = await setUp(key);
    expect((await names()).filter((name) => !/narrow|wide/.test(name))).toEqual([
      ...routes,
      'profile:default',
      'profile:cheapest',
      'profile:fastest',
      'profile:balanced',
      'small',
      'mine/small',
    ]);
    expect((await ask({ model: 'smal' })).body.error.message).toContain('did you mean "small"');
    expect((await ask({ model: 'larg' })).raw).not.toContain('large');
    expect((await post('/x/rank', { policy_ir: policy() })).body).toMatchObject({
      ranked: [{ provider: 'mine' }],
      rejected: [],
    });
  });

  test("neither a trace nor an error names an offer outside a key's list", async () => {
    const { ask } = await setUp({ models: ['small'] });
    const served = await ask({});
    const refused = await ask({ policy_ir: policy({ pred: ['cmp', 'price_in', 'lt', 0] }) });
    expect([served.status, refused.body.error.message]).toEqual([200, expect.stringContaining('mine/small')]);
    expect(served.raw + refused.raw).not.toMatch(/large|other/);
  });
});

test.each(['/x/rank', '/x/policy/normalize', '/x/flow/normalize'])('inline: false closes %s', async (path) => {
  const body = path.includes('flow') ? { flow_ir: calling('small') } : { policy_ir: policy() };
  const { post } = await setUp({ inline: false });
  expect((await post(path, body)).status).toBe(403);
});

test.each([
  ['/v1/embeddings', 'policy_ir', { input: 'a' }],
  ['/v1/decisions', 'policy_ir', { state: 'a', questions }],
  ['/v1/compact', 'policy_ir', { messages: HELLO }],
  ['/v1/compact', 'decision_policy_ir', { messages: HELLO }],
])('inline: false on %s refuses %s', async (path, member, rest) => {
  const { post } = await setUp({ inline: false });
  const { status, body } = await post(path, { ...rest, [member]: policy() });
  expect([status, body.error.param]).toEqual([403, member]);
});

test('a wrong path or method tells nothing to a caller without a key', async () => {
  const { url } = await setUp();
  const text = async (path, headers) => (await fetch(url + path, { headers })).text();
  for (const path of ['/v1/modles', '/x/rank']) expect(await text(path)).toBe(await text('/v1/models'));
  expect(await text('/v1/modles', bearer())).toContain('did you mean');
});

describe('with no keys', () => {
  test('only a loopback Host with no Origin, or its own, is served', async () => {
    const { url } = await setUp({}, { keys: [] });
    const { host, port } = new URL(url);
    const status = async (headers) => {
      const [response] = await once(request(`${url}/v1/models`, { headers }).end(), 'response');
      return response.resume().statusCode;
    };
    for (const name of ['localhost', 'LOCALHOST', 'localhost.', '127.0.0.2', '127.1', '[::1]', '[::ffff:127.0.0.1]'])
      expect(await status({ host: `${name}:${port}`, origin: `http://${name}:${port}` }), name).toBe(200);
    for (const name of ['rebound.test', 'localhost.rebound.test', '127.0.0.1.rebound.test', 'a@localhost', '0.0.0.0'])
      expect(await status({ host: `${name}:${port}`, origin: `http://${name}:${port}` }), name).toBe(403);
    for (const origin of ['null', '', 'http://page.test', 'http://127.0.0.1:1', `http://${host}.page.test`])
      expect(await status({ origin }), origin).toBe(403);
  });

  test('a peer on another machine is refused, whatever Host it sends', async () => {
    const { service } = await startGateway({});
    const remote = { headers: { host: 'localhost' }, socket: { remoteAddress: '192.0.2.1' } };
    expect(() => identify(remote, '', service)).toThrow(/only its own machine/);
  });

  test('an address to listen on is loopback in any spelling, and nothing else is', () => {
    const loopback = ['::1', '0:0:0:0:0:0:0:1', '::ffff:127.0.0.1', '127.8.8.8'];
    expect([...loopback, '::', '0.0.0.0', '', '127.999.0.1', '128.0.0.1'].filter(isLoopback)).toEqual(loopback);
  });
});

describe("a route under a user's name", () => {
  const ROUTES = ['bob/private', 'ana/own', 'team/shared'];
  const routes = {
    ...Object.fromEntries(ROUTES.map((name) => [name, calling('small')])),
    front: calling('bob/private'),
  };
  const listed = async (names) => (await names()).filter((name) => ROUTES.includes(name));

  test.each(CHATS)('is hidden from other users at %s', async (path, bodyOf) => {
    const { post, names } = await setUp({}, { routes, users: { bob: {} } });
    const statuses = [];
    for (const model of [...ROUTES, '~/own', 'front', 'small'])
      statuses.push((await post(path.replace('MODEL', model), bodyOf(model))).status);
    expect(statuses).toEqual([404, 200, 200, 200, 200, 200]);
    expect(await listed(names)).toEqual(['ana/own', 'team/shared']);
  });

  test("is not reached by a caller's flow or a middleware, and no hint names it", async () => {
    const middlewares = [{ pipeline: flow({ m: { kind: 'model', inputs: ['in'], passthrough: true } }) }];
    const { ask } = await setUp({}, { routes, middlewares, users: { bob: {} } });
    for (const request of [{ flow_ir: calling('bob/private') }, { model: 'bob/private' }])
      expect((await ask(request)).status).toBe(404);
    expect((await ask({ model: 'bob/privat' })).raw).not.toContain('bob/private');
  });

  test.each([{ admin: true }, { models: ['bob/private'] }])('is open to a key with %j', async (key) => {
    const { ask } = await setUp(key, { routes, users: { bob: {} } });
    expect((await ask({ model: 'bob/private' })).status).toBe(200);
  });

  test('becomes private when its user gets a key in the ledger', async () => {
    const { ask, chat, url } = await setUp({}, { routes });
    const made = await fetch(`${url}/x/keys`, { method: 'POST', headers: bearer(env.ROOT), body: '{"user_id":"bob"}' });
    const headers = bearer((await made.json()).key);
    const asBob = async (model) => (await chat({ model, messages: HELLO }, { headers })).status;
    const asAna = await ask({ model: 'bob/private' });
    expect([asAna.status, await asBob('~/private'), await asBob('ana/own')]).toEqual([404, 200, 404]);
  });
});
