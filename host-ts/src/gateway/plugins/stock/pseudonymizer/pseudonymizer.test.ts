import { describe, expect, test } from 'vitest';
import { PAIRINGS, servePairing, through } from '../../../../../test/support/edited-replies.ts';
import { configOf, flow, llm, startGateway } from '../../../../../test/support/gateway.ts';
import { completion, mockProvider } from '../../../../../test/support/mock-provider.ts';
import { answered, plugin } from '../../../../../test/support/pipelines.ts';
import { CLIENTS } from '../../../../../test/support/protocol-clients.ts';
import { scriptedModel, WIRES } from '../../../../../test/support/scripted-model.ts';
import { chat, classifying, guardOf, serveWaysOut, WAYS_OUT } from '../../../../../test/support/ways-out.ts';

const skip_types = ['PER', 'LOC', 'ORG', 'MISC'];
const masked = (config = {}) => ({ middlewares: [through('pseudonymizer', { skip_types, ...config })] });
const [ADDRESS, PHONE] = ['ana@example.com', '+33 6 12 34 56 78'];
const TOKEN = /EMAIL_(?!0123)[\da-f]{10}/;
const user = (content) => ({ role: 'user', content });

test('every way out is masked', async () => {
  const { post, sent, models } = await serveWaysOut(masked());
  const outcomes = {};
  for (const [way, request] of Object.entries(WAYS_OUT)) {
    models.calls.length = 0;
    const { status } = await post(...request(`Ask ${ADDRESS} now`));
    outcomes[way] = [status, sent().includes('example.com'), TOKEN.test(sent())];
  }
  const all = Object.fromEntries(Object.keys(WAYS_OUT).map((way) => [way, [200, false, true]]));
  expect(outcomes).toEqual({ ...all, "Anthropic's thinking": [200, false, false] });
});

test('no piece of a value reaches the classifier of a guard that stands before it', async () => {
  const { post, judge } = await serveWaysOut({ middlewares: [guardOf(classifying({}, 500)), ...masked().middlewares] });
  const numbers = (from) =>
    Array.from({ length: 90 }, (_, at) => `+33 6 77 77 77 ${10 + ((from + at) % 90)}`).join(', ');
  const { status } = await post(
    ...chat({ messages: [user(numbers(0)), { role: 'assistant', content: 'Yes' }, user(numbers(7))] }),
  );
  expect([status, judge.calls.length > 4]).toEqual([200, true]);
  expect(judge.calls.map(({ body }) => body.state).join()).not.toMatch(/77 77|\+33| 77 \d/);
});

test.each(WIRES)('a value that text parts cut in two does not reach a provider of $api', async (wire) => {
  const model = await scriptedModel(wire);
  const { post } = await startGateway(configOf({ main: model }, masked()));
  const texts = ['Ask ana@exa', 'mple.com', ' now'];
  const parts = (type) => texts.map((text) => ({ type, text }));
  for (const [path, body] of [
    ['/v1/chat/completions', { model: 'small', messages: [user(parts('text'))] }],
    ['/v1/messages', { model: 'small', max_tokens: 99, messages: [user(parts('text'))] }],
    ['/v1/responses', { model: 'small', input: [user(parts('input_text'))] }],
    ['/v1beta/models/small:generateContent', { contents: [{ role: 'user', parts: parts() }] }],
  ]) {
    expect(JSON.stringify((await post(path, body)).body)).toContain(ADDRESS);
    expect(model.calls.at(-1).raw).not.toMatch(/ana@|mple\.com/);
  }
});

test('a compaction is masked before its messages are quoted', async () => {
  const { post, sent } = await serveWaysOut(masked());
  const [, { messages }] = WAYS_OUT['arguments with escapes'](ADDRESS);
  await post('/v1/compact', { messages: [...messages, user('Go on')], keep_recent: 1 });
  expect([sent().includes('example.com'), TOKEN.test(sent())]).toEqual([false, true]);
});

test('a request with nothing to hide goes out as it would with no mask', async () => {
  const [screened, bare] = [await serveWaysOut(masked()), await serveWaysOut({})];
  for (const request of Object.values(WAYS_OUT))
    for (const { post } of [screened, bare]) await post(...request('Ask "Ana" now'));
  expect(screened.sent()).toBe(bare.sent());
});

test.each(PAIRINGS)('text and arguments are restored, through a loop of tools: %s', async (_, client, wire) => {
  const { ask, calls } = await servePairing(client, wire, masked());
  for (const stream of [false, true]) {
    const greeted = await ask([client.question('Hello')], { stream });
    const question = [...greeted.turns, client.question(`${ADDRESS}, ${PHONE}`)];
    expect((await ask(question, { stream })).text).toContain(`${ADDRESS}, ${PHONE}`);
    const first = await ask([client.question(`${ADDRESS}, ${PHONE}`)], { stream, tool: 'weather' });
    expect(first.calls.map(({ args }) => args.city)).toEqual([ADDRESS, PHONE]);
    const results = client.results(first.calls.map((call) => ({ ...call, result: `sun at ${call.args.city}` })));
    const second = await ask([...first.turns, ...results], { stream, tool: 'weather' });
    expect(second.text).toMatch(/sun at ana@example\.com.*sun at \+33 6 12 34 56 78/);
  }
  expect(calls.map(({ raw }) => raw).join()).not.toMatch(/example\.com|12 34/);
});

describe('tokens', () => {
  const env = { A: 'a'.repeat(32), B: 'b'.repeat(32) };
  async function serve(reply = ({ body }) => completion(body.messages.at(-1).content)) {
    const main = await mockProvider(reply);
    const { post } = await startGateway(
      configOf({ main }, { ...masked(), keys: [{ key_env: 'A' }, { key_env: 'B' }] }),
      { env },
    );
    const as = (key, path, body) => post(path, body, { headers: { authorization: `Bearer ${env[key]}` } });
    const say = async (key, messages, rest?) => (await as(key, ...chat({ messages, ...rest }))).body.choices[0].message;
    return { as, say, sent: () => main.calls.at(-1).body.messages };
  }

  test('leave what was sent before as it was, in later turns and on another replica', async () => {
    const replicas = [await serve(), await serve()];
    const messages = [{ role: 'system', content: 'Be brief.' }];
    let before = [];
    for (const [turn, text] of ['Hello', `I am ${ADDRESS}`, `Call ${PHONE}, or bo@example.com`, ADDRESS].entries()) {
      const { say, sent } = replicas[turn % 2];
      messages.push(user(text));
      messages.push({ role: 'assistant', content: (await say('A', messages)).content });
      expect([sent().slice(0, before.length), messages.at(-1).content]).toEqual([before, text]);
      before = sent();
    }
    expect(before.filter(({ content }) => content.includes('stand for private values'))).toHaveLength(1);
  });

  test("cannot fetch or confirm another caller's value", async () => {
    const { say, sent } = await serve();
    await say('A', [user(ADDRESS)]);
    const token = sent().at(-1).content;
    expect((await say('B', [user(`${token} bo@example.com`)])).content).toBe(`${token} bo@example.com`);
    await say('B', [user(ADDRESS)]);
    expect([token, sent().at(-1).content === token]).toEqual([expect.stringMatching(TOKEN), false]);
  });

  test("stay in place between the nodes of a caller's flow", async () => {
    const { say, sent } = await serve();
    const flow_ir = flow({ a: llm(['in']), b: llm(['a'], { context: 'inputs', template: 'bo@example.com $1' }) });
    expect((await say('A', [user(ADDRESS)], { flow_ir })).content).toBe(`bo@example.com ${ADDRESS}`);
    expect(JSON.stringify(sent())).not.toContain('example.com');
  });

  test('are restored in the summaries of a compaction', async () => {
    const { as } = await serve(({ raw }) => {
      const [token] = TOKEN.exec(raw);
      const ids = [...raw.matchAll(/\\"(\w+)\\":\\"/g)].map(([, id]) => id);
      return completion(
        raw.includes('json_object') ? JSON.stringify({ [ids[0]]: `Wrote to ${token}` }) : `Wrote to ${token}`,
      );
    });
    const { body } = await as('A', ...WAYS_OUT.compaction(ADDRESS));
    expect(JSON.stringify(body.messages)).toContain(`Wrote to ${ADDRESS}`);
  });
});

test.each(CLIENTS.map((client, at) => [client.name, client, WIRES[at % WIRES.length]]))(
  'a picture from a client of %s is refused, or removed',
  async (_, client, wire) => {
    const question = [client.picture('Who?')];
    const blocking = await servePairing(client, wire, masked());
    await expect(blocking.ask(question)).rejects.toThrow(/attachment/);
    const removing = await servePairing(client, wire, masked({ unsupported_attachments: 'remove' }));
    await removing.ask(question);
    expect([blocking.calls, removing.calls[0].raw.includes('iVBOR')]).toEqual([[], false]);
  },
);

describe('at load', () => {
  const load = (config, wired = true) => {
    const r = answered({ it: plugin('pseudonymizer', config) }, 'start.request > it.request');
    if (wired) r.edges.find(({ target }) => target === 'answer').source = 'it';
    return serveWaysOut({ routes: { r } });
  };

  test('names without a recognizer are refused, with both cures', async () => {
    await expect(load(undefined)).rejects.toThrow(/"analyzer_url".*"PER", "LOC", "ORG", "MISC" to "skip_types"/);
  });

  test('a setting that it does not know is refused by name', async () => {
    await expect(load({ skip_types, blocklst: 'x' })).rejects.toThrow(/"blocklst".*"blocklist"/);
  });

  test('a request that goes round it is refused', async () => {
    await expect(load({ skip_types }, false)).rejects.toThrow(/unmasked/);
  });

  test('blank settings and defaults leave the identity as it is', async () => {
    const identities = [];
    for (const config of [{ skip_types }, { strategy: 'tag', skip_types, language: '', blocklist: null }])
      identities.push((await load(config)).gateway.settings.routes.get('r').program.identity);
    expect(identities[0]).toBe(identities[1]);
  });
});

test('a number in the arguments of an earlier call is a number in the next', async () => {
  const main = await mockProvider(({ body }) => {
    const { tool_calls } = body.messages.find(({ role }) => role === 'assistant');
    const reply = completion(null);
    reply.choices[0].message.tool_calls = tool_calls;
    return reply;
  });
  const { post } = await startGateway(configOf({ main }, masked()));
  const call = { id: 'a', type: 'function', function: { name: 'pay', arguments: '{"card":4111111111111111}' } };
  const messages = [
    user('Pay'),
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: 'Again' },
  ];
  const { body } = await post(...chat({ messages }));
  expect(main.calls[0].raw).not.toContain('4111');
  expect(body.choices[0].message.tool_calls).toEqual([call]);
});

test('the memory of what it finds is charged to the request', async () => {
  const { post, models } = await serveWaysOut(masked());
  const { status, body } = await post(...chat({ messages: [user('a@b.fr '.repeat(1_150_000))] }));
  expect([status, body.error.message, models.calls]).toEqual([413, expect.stringContaining('bytes of memory'), []]);
}, 30_000);
