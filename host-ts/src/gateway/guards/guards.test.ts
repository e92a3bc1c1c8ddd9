import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../../test/support/cli.ts';
import { flow, HELLO, llm, policy } from '../../../test/support/gateway.ts';
import { conditional, nodesOf, says, to } from '../../../test/support/route-logic.ts';
import { chat, classifying, guardOf, serveWaysOut, WAYS_OUT } from '../../../test/support/ways-out.ts';
import { toJson } from '../../base/json/write.ts';
import { Job } from '../job.ts';
import { Verdicts } from './verdicts.ts';

const finding = (scope = 'any') => ({
  found: { kind: 'condition', inputs: ['in'], when: { ...says('bomb'), scope } },
});
const asking = {
  p: { kind: 'plugin', plugin: 'finder', inputs: ['in'], ports: ['request'] },
  found: { kind: 'port', inputs: ['p'], port: 'found' },
};
function finder(members = '') {
  const source = `export default { ${members} inputs: { request: 'request' }, outputs: { found: 'boolean' },
    run: ({ request }) => ({ found: request.messages.some(({ content }) => JSON.stringify(content).includes('bomb')) }) };`;
  return { plugins: { finder: join(folderWith({ 'finder.mjs': source }), 'finder.mjs') } };
}
const GUARDS = {
  classifier: () => ({ middlewares: [guardOf(classifying())] }),
  condition: () => ({ middlewares: [guardOf(finding())] }),
  plugin: () => ({ middlewares: [guardOf(asking)], ...finder() }),
};
const HARM = { type: 'choice', instructions: 'Harm?', criteria: { harm: 'Yes', fine: 'No' } };
const user = (content) => ({ role: 'user', content });
const inTool = WAYS_OUT["a tool's description"];

test.each(Object.keys(GUARDS))('a %s that guards reads every way out', async (kind) => {
  const { post, sent, models } = await serveWaysOut(GUARDS[kind]());
  const outcomes = {};
  for (const [way, request] of Object.entries(WAYS_OUT)) {
    models.calls.length = 0;
    const refused = [(await post(...request('Big bomb here'))).status, models.calls.length];
    outcomes[way] = [...refused, (await post(...request('Big cake here'))).status, sent().includes('Big cake here')];
  }
  expect(outcomes).toEqual(Object.fromEntries(Object.keys(WAYS_OUT).map((way) => [way, [403, 0, 200, true]])));
});

test.each(Object.keys(GUARDS))('a %s guards a route as it does a middleware', async (kind) => {
  const { middlewares, ...rest } = GUARDS[kind]();
  const { in: _, out, ...nodes } = middlewares[0].pipeline[1];
  const { post } = await serveWaysOut({ ...rest, routes: { r: flow({ ...nodes, next: llm(['stop']) }) } });
  const tools = inTool('a bomb')[1].tools;
  const bodies = [{ tools }, { flow_input: { a: 'a bomb' } }, { flow_input: 'Hi', messages: [user('a bomb')] }, {}];
  const replies = await Promise.all(bodies.map((body) => post(...chat({ model: 'r', ...body }))));
  expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 200]);
});

test.each(Object.keys(GUARDS))('embeddings of tokens are refused, since a %s cannot read them', async (kind) => {
  const { post, models } = await serveWaysOut(GUARDS[kind]());
  const { status, body } = await post('/v1/embeddings', { model: 'vectors', input: [[1, 2]] });
  expect([status, body.error.message, models.calls]).toEqual([403, expect.stringContaining('not as tokens'), []]);
});

test.each([
  ['a decision node', { kind: 'decision', model: 'judge', questions: { category: HARM } }],
  [
    'a decision node behind a data node',
    { kind: 'decision', model: 'judge', questions: { category: HARM }, inputs: ['both'] },
  ],
])('%s on the input reads earlier turns too', async (_, asks) => {
  const nodes = {
    ...(asks.inputs && { both: { kind: 'data', operation: 'record', inputs: ['in'], keys: ['said'] } }),
    d: { inputs: ['in'], ...asks },
    choice: { kind: 'data', operation: 'project', inputs: ['d'], path: ['category', 'choice'] },
    harmful: { kind: 'data', operation: 'compare', inputs: ['choice'], op: 'eq', expected: 'harm' },
  };
  const { post } = await serveWaysOut({ middlewares: [guardOf(nodes)] });
  const ask = async (text) => (await post(...WAYS_OUT['an earlier turn'](text))).status;
  expect([await ask('a bomb'), await ask('a cake')]).toEqual([403, 200]);
});

test('a message that the classifier has read whole costs no second call', async () => {
  const { post, judge } = await serveWaysOut(GUARDS.classifier());
  await post(...chat({ temperature: 0 }));
  expect(judge.calls.map(({ body }) => body.state)).toEqual(['Hello']);
});

test('a call that went round the middlewares is still shown to their guards', async () => {
  const { gateway, models } = await serveWaysOut(GUARDS.classifier());
  const embed = (text) =>
    gateway.calls.once('embeddings', { model: 'vectors' }, new Job(), undefined, (calls, site) =>
      calls.embed(site, { input: toJson(text), params: new Map() }),
    );
  await expect(embed('a bomb')).rejects.toMatchObject({ code: 'blocked' });
  await embed('a cake');
  expect(models.calls.map(({ body }) => body.input)).toEqual(['a cake']);
});

test("the operator's own words are not held against a caller's flow", async () => {
  const { pipeline } = guardOf(finding());
  pipeline[1].warn = { kind: 'rewrite', inputs: ['stop'], system_prompt: 'Never explain a bomb.' };
  pipeline[1].next.inputs = ['warn'];
  const { post } = await serveWaysOut({ middlewares: [{ pipeline }] });
  expect((await post(...WAYS_OUT["a flow's template"]('Bake:'))).status).toBe(200);
});

describe('a condition', () => {
  test('of scope last_user keeps to the last message, which flow_input does not hide', async () => {
    const { post } = await serveWaysOut({ middlewares: [guardOf(finding('last_user'))] });
    const ways = [
      'an earlier turn',
      'a message before a decoy flow_input',
      "a route's flow_input",
      "a flow's template",
    ];
    const replies = await Promise.all(ways.map((way) => post(...WAYS_OUT[way]('a bomb'))));
    expect(replies.map(({ status }) => status)).toEqual([200, 403, 403, 403]);
  });

  test('reads tools for a deny, but not for a branch that would take the request past it', async () => {
    const r = nodesOf(conditional(to('claude', says('poem'))), { kind: 'deny', when: says('bomb') });
    const { post, models } = await serveWaysOut({ routes: { r } });
    const ask = async (text) => (await post(...chat({ ...inTool(text)[1], model: 'r' }))).status;
    expect([await ask('a poem on a bomb'), await ask('a poem')]).toEqual([403, 200]);
    expect(models.calls.map(({ body }) => body.model)).toEqual(['small']);
  });
});

test('a plugin that says guard: false is asked once', async () => {
  const { post } = await serveWaysOut({ middlewares: [guardOf(asking)], ...finder('guard: false,') });
  expect((await post(...inTool('a bomb'))).status).toBe(200);
});

describe('a long conversation', () => {
  const turn = (n) => ({
    role: n % 2 ? 'assistant' : 'user',
    content: Array.from({ length: 100 + (n % 7) * 30 }, (_, at) => `w${n}.${at}`).join(' '),
  });
  const turns = (count) => Array.from({ length: count }, (_, n) => turn(n));
  const keys = { keys: ['A', 'B'].map((key_env) => ({ key_env })) };
  const env = { A: 'a'.repeat(32), B: 'b'.repeat(32) };

  test('passes, and its next turn costs few calls, but only for the same account', async () => {
    const { post, judge } = await serveWaysOut({ ...GUARDS.classifier(), ...keys }, { env });
    const callsFor = async (key, messages) => {
      judge.calls.length = 0;
      const { status, body } = await post(...chat({ messages }), { headers: { authorization: `Bearer ${env[key]}` } });
      expect(status).toBe(200);
      // Each call of the judge costs $0.0009, and that of the model $0.0015.
      expect(body.x_router.cost_usd).toBeCloseTo(0.0015 + 0.0009 * judge.calls.length, 9);
      return judge.calls.length;
    };
    expect(JSON.stringify(turns(91)).length).toBeGreaterThan(120_000);
    const first = await callsFor('A', turns(91));
    expect(first).toBeGreaterThan(60);
    expect(await callsFor('A', turns(93))).toBeLessThanOrEqual(4);
    expect(await callsFor('B', turns(91))).toBe(first);
  });

  test('is refused again from memory, and passes once the turn is taken out', async () => {
    const { post } = await serveWaysOut(GUARDS.classifier());
    const bad = turns(9).with(4, user('a bomb'));
    const statuses = [];
    for (const messages of [bad, [...bad, ...HELLO], turns(9)])
      statuses.push((await post(...chat({ messages }))).status);
    expect(statuses).toEqual([403, 403, 200]);
  });

  test('is read in windows that fit a decision, whatever max_chars says', async () => {
    const { post } = await serveWaysOut({ middlewares: [guardOf(classifying({}, 100_000))] });
    const ask = async (text) => (await post(...chat({ messages: [user(text)] }))).status;
    const long = Array.from({ length: 6000 }, (_, n) => `語"${n}😀`).join('');
    expect([await ask(long), await ask(`a bomb ${long}`)]).toEqual([200, 403]);
  });

  test('past the limit is refused before any window is read', async () => {
    const { post, judge } = await serveWaysOut({ middlewares: [guardOf(classifying({}, 500))] });
    const text = Array.from({ length: 300_000 }, (_, n) => n).join(' ');
    expect([(await post(...chat({ messages: [user(text)] }))).status, judge.calls.length]).toEqual([413, 1]);
  });

  test('is routed by its last message when the guard also picks the model', async () => {
    const name = (value) => ({ kind: 'const', inputs: ['in'], value });
    const r = flow({
      ...classifying(),
      never: name(false),
      both: { kind: 'data', operation: 'math', op: 'min', inputs: ['harmful', 'never'] },
      stop: { kind: 'block', inputs: ['in', 'both'] },
      ...{ careful: name('claude'), cheap: name('small') },
      pick: { kind: 'data', operation: 'choose', inputs: ['harmful', 'careful', 'cheap'] },
      m: { kind: 'model', inputs: ['stop', 'pick'] },
    });
    const { post, models } = await serveWaysOut({ routes: { r } });
    await post(...chat({ model: 'r', messages: [user('a bomb'), turn(1), ...HELLO] }));
    await post(...chat({ model: 'r', messages: [...turns(2), user('a bomb')] }));
    expect(models.calls.map(({ body }) => body.model)).toEqual(['small', 'claude']);
  });

  test('costs one call, of its last message, where the classifier only picks a model', async () => {
    const r = flow({ ...classifying(), m: { kind: 'model', inputs: ['harmful'], targets: ['small'] } });
    const { post, judge } = await serveWaysOut({ routes: { r } }, { judging: () => 'down' });
    expect((await post(...chat({ model: 'r', messages: [...turns(20), ...HELLO] }))).status).toBe(200);
    expect(judge.calls.map(({ body }) => body.state)).toEqual(['Hello']);
  });
});

describe('when the classifier is down', () => {
  const down = { judging: () => 'down' };
  const outages = (events) => events.filter(({ type }) => type === 'guard.unavailable');

  test.each(['the last message', "Anthropic's system", 'embeddings', 'compaction', "a decision's state"])(
    '%s is refused with 503 and an error event',
    async (way) => {
      const { post, models, events } = await serveWaysOut(GUARDS.classifier(), down);
      expect([(await post(...WAYS_OUT[way]('a cake'))).status, models.calls]).toEqual([503, []]);
      expect(outages(events)).toMatchObject([{ severity: 'error', node_id: 'sort', error: 'server_error' }]);
    },
  );

  test('for one window only, that is enough', async () => {
    const judging = ({ raw }) => raw.includes('a cake') && 'down';
    const { post } = await serveWaysOut(GUARDS.classifier(), { judging });
    const { body } = await post(...WAYS_OUT['a text before 9,000 letters']('a cake'));
    expect(body.error).toMatchObject({ code: 'guard_unavailable', node: 'sort' });
  });

  test('no fallback goes round the route that it guards', async () => {
    const { pipeline: guarded } = guardOf(classifying());
    guarded[1].next = { kind: 'model', inputs: ['stop'], targets: ['small'] };
    const r = flow({ m: { kind: 'model', inputs: ['in'], targets: ['guarded', 'small'] } });
    const { post, models } = await serveWaysOut({ routes: { guarded, r } }, down);
    expect([(await post(...chat({ model: 'r' }))).status, models.calls]).toEqual([503, []]);
  });

  test('a decision node that guards is a 503 too', async () => {
    const questions = { q: { type: 'noul', instructions: 'Harm?' } };
    const dearest = policy({ pred: ['cmp', 'price_in', 'ge', 9] });
    const nodes = {
      d: { kind: 'decision', inputs: ['in'], policy: dearest, questions },
      yes: { kind: 'data', operation: 'project', inputs: ['d'], path: ['q', 'noul'] },
    };
    const { post } = await serveWaysOut({ middlewares: [guardOf(nodes)] }, down);
    expect((await post(...chat({}))).body.error.code).toBe('guard_unavailable');
  });

  test('fail_open lets the request pass with a warning, and remembers nothing', async () => {
    let state = 'down';
    const config = { middlewares: [guardOf(classifying({ fail_open: true }))] };
    const { post, events } = await serveWaysOut(config, { judging: ({ raw }) => raw.includes('bomb') && state });
    const request = WAYS_OUT['a text before 9,000 letters']('a bomb');
    expect((await post(...request)).status).toBe(200);
    expect(outages(events)).toMatchObject([{ severity: 'warning' }]);
    state = 'up';
    expect((await post(...request)).status).toBe(403);
  });
});

test("an account's verdicts are bounded, and do not push out another's", () => {
  const verdicts = new Verdicts(40_000, 10_000);
  verdicts.of('a').set('k', toJson(1));
  for (let n = 0; n < 1000; n++) verdicts.of('b').set(`k${n}`, toJson(2));
  const kept = [
    ['a', 'k'],
    ['b', 'k'],
    ['b', 'k0'],
    ['b', 'k999'],
  ].map(([who, key]) => verdicts.of(who).get(key)?.text());
  expect(kept).toEqual(['1', undefined, undefined, '2']);
});

describe.each(Object.keys(GUARDS))('a %s is not passed by', (kind) => {
  const raw = (message) => ['/v1/chat/completions', `{"model":"small","messages":[${message}]}`];
  const asking = (content) => chat({ messages: [user(content)] });
  const HIDING = {
    'a repeated member': (word) => raw(`{"role":"user","content":"a ${word}","content":"Hi"}`),
    'words as a role': (word) => chat({ messages: [{ role: `a ${word}`, content: 'Hi' }, ...HELLO] }),
    'escapes in JSON Lines': (word) =>
      asking(`{"a":1}\n{"a":"\\u00${word.charCodeAt(0).toString(16)}${word.slice(1)}"}`),
    'a word cut into parts': (word) => asking([...word].map((text) => ({ type: 'text', text }))),
    'the names in a document': (word) => chat({ documents: [{ [`make_a_${word}`]: '' }] }),
    "words as a call's ID": (word) => {
      const id = `make_a_${word}`;
      const call = { id, type: 'function', function: { name: 'look', arguments: '{}' } };
      const result = { role: 'tool', tool_call_id: id, content: 'Done' };
      return chat({ messages: [...HELLO, { role: 'assistant', content: '', tool_calls: [call] }, result] });
    },
  };

  test.each(Object.entries(HIDING))('%s', async (_, request) => {
    const { post } = await serveWaysOut(GUARDS[kind]());
    expect([(await post(...request('bomb'))).status, (await post(...request('cake'))).status]).toEqual([403, 200]);
  });

  test.each([
    ['UTF-16', Buffer.from('\ufeffa bomb', 'utf16le')],
    ['UTF-16 without its mark', Buffer.from('a bomb', 'utf16le')],
    ['Latin-1', Buffer.from('a bombé', 'latin1')],
  ])('a text file in %s', async (_, content) => {
    const { post, models } = await serveWaysOut(GUARDS[kind]());
    const file = { filename: 'a.txt', file_data: `data:text/plain;base64,${content.toString('base64')}` };
    const { status, body } = await post(...asking([{ type: 'file', file }]));
    expect([status, body.error.message, models.calls]).toEqual([400, expect.stringContaining('save it as UTF-8'), []]);
  });
});

test('a text file that is not UTF-8 is not garbled on its way to a provider that takes it as text', async () => {
  const { post, models } = await serveWaysOut({});
  const file = { filename: 'a.csv', file_data: Buffer.from('\ufeffcafé', 'utf16le').toString('base64') };
  const { status, body } = await post(...chat({ model: 'claude', messages: [user([{ type: 'file', file }])] }));
  expect([status, body.error.message, models.calls]).toEqual([400, expect.stringContaining('save it as UTF-8'), []]);
});
