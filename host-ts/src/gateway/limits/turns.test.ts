import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { flow, llm, policy } from '../../../test/support/gateway.ts';
import { completion } from '../../../test/support/mock-provider.ts';
import { as, CHAT, MIB, saying, startTenants } from '../../../test/support/tenants.ts';
import { Load } from './load.ts';
import { limitsSchema } from './schema.ts';
import { Share } from './share.ts';

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Holds back the answers to all but a plain "Hello". */
function holding() {
  const { promise, resolve } = withResolvers();
  const answer = ({ body }) => (body.messages.at(-1).content === 'Hello' ? completion('Hi') : promise);
  return { answer, release: () => resolve(completion('Hi')) };
}

function withResolvers() {
  let resolve: (value) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

const wide = times(20, (i) => [`n${i}`, llm(['in'], { system: `${i}` })]);
const WIDE = saying('Go', { flow_ir: flow({ ...Object.fromEntries(wide), all: llm(wide.map(([label]) => label)) }) });

test('a key takes half of calls_in_flight, a second half of the rest, and their further calls wait', async () => {
  const { answer, release } = holding();
  const { ask, main, load } = await startTenants({ answer, limits: { calls_in_flight: 20 } });
  const flows = times(5, () => ask('ann', WIDE));
  await until(() => expect([main.calls.length, load.of('ANN').awaitingCalls.size]).toEqual([10, 90]));
  flows.push(ask('bob', WIDE));
  await until(() => expect([main.calls.length, load.of('BOB').awaitingCalls.size]).toEqual([15, 15]));
  expect((await ask('cat')).status).toBe(200);
  release();
  expect((await Promise.all(flows)).map(({ status }) => status)).toEqual(times(6, () => 200));
  expect(main.calls).toHaveLength(6 * 21 + 1);
  expect(load).toMatchObject({ calls: 0, bytes: 0, requests: 0 });
});

test('a call that waits is given up when its client leaves', async () => {
  const { answer, release } = holding();
  const { ask, open, main, load } = await startTenants({ answer, limits: { calls_in_flight: 1 } });
  const first = ask('ann', saying('Wait'));
  await until(() => expect(main.calls).toHaveLength(1));
  const { sending } = open('ann', CHAT, Buffer.from(JSON.stringify(saying('Next'))));
  await until(() => expect(load.of('ANN').awaitingCalls.size).toBe(1));
  sending.destroy();
  await until(() => expect(load.requests).toBe(1));
  release();
  expect([(await first).status, (await ask('ann')).status, main.calls.length]).toEqual([200, 200, 2]);
});

test('the calls of wide flows are all closed when their clients leave together', async () => {
  const { answer, release } = holding();
  const { open, main, load } = await startTenants({ answer, limits: { calls_in_flight: 60 } });
  const clients = times(3, () => open('ann', CHAT, Buffer.from(JSON.stringify(WIDE))));
  await until(() => expect([main.calls.length, load.of('ANN').awaitingCalls.size]).toEqual([30, 30]));
  const take = vi.spyOn(load.turns, 'take');
  for (const { sending } of clients) sending.destroy();
  await until(() => expect(load).toMatchObject({ calls: 0, bytes: 0, requests: 0 }));
  expect(take.mock.calls.filter(([lane]) => lane === load.of('ANN').ending)).toHaveLength(3);
  release();
});

test("a new flow is admitted before another key's two large policies of numbers", async () => {
  const { post, ask, load } = await startTenants();
  const finished = [];
  for (const first of [1, 2]) {
    const plan = ['always', { action: 'retry_same', backoff_ms: [first, ...times(140_000, () => 5e-324)] }];
    void post('/x/policy/normalize', { policy_ir: policy({ plan }) }, as('ann')).then(
      () => finished.push('ann'),
      () => {},
    );
  }
  await until(() => expect(load.of('ANN').bytes).toBeGreaterThan(4e6));
  const flow_ir = flow({ reply: llm(['in'], { system: 'Be kind. '.repeat(550) }) });
  expect([(await ask('bob', saying('Hi', { flow_ir }))).status, finished]).toEqual([200, []]);
});

function shares() {
  const load = new Load();
  return (key, bytes = 0) => {
    const share = new Share(load, limitsSchema.parse({}), key);
    share.hold(bytes);
    return share;
  };
}

test('heavy requests take turns by the time that their keys have had, and a light one needs none', async () => {
  const share = shares();
  const order = [];
  const work = async (key) => {
    await share(key, 2 * MIB).turn();
    order.push(key);
    for (const end = performance.now() + 2; performance.now() < end; );
  };
  const all = Promise.all(['ann', 'ann', 'ann', 'bob'].map(work));
  expect(share('ann').turn()).toBeUndefined();
  await all;
  expect(order).toEqual(['ann', 'bob', 'ann', 'ann']);
});

test("light requests that add up take turns too, and only their key's", async () => {
  const share = shares();
  share('ann').worked(1500);
  await setImmediate();
  const turn = share('ann').turn();
  expect([turn instanceof Promise, share('bob').turn()]).toEqual([true, undefined]);
  await turn;
});

test('several keys that fill one pass of the event loop between them take turns, and an idle key goes first', async () => {
  const share = shares();
  for (const key of ['ann', 'bob', 'dan']) share(key).worked(20);
  const order = [];
  await Promise.all(
    ['ann', 'cat'].map((key) =>
      share(key)
        .turn()
        .then(() => order.push(key)),
    ),
  );
  expect([order, share('eve').turn()]).toEqual([['cat', 'ann'], undefined]);
});

test('after a long stretch its key rests while another has a request under way, and a quick key does not', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(1000);
  onTestFinished(() => now.mockRestore());
  const share = shares();
  const [ann, bob] = [share('ann'), share('bob')];
  ann.worked(90);
  const order = [];
  const turns = [ann, bob].map((each) => each.turn().then(() => order.push(each)));
  now.mockReturnValue(1080);
  await turns[1];
  await setImmediate();
  // Its lead is gone, so only the rest holds it back.
  turns.push(ann.turn());
  expect([order.length, turns[2] instanceof Promise, bob.turn()]).toEqual([1, true, undefined]);
  bob.leave();
  await Promise.all(turns);
});

test('a key that has had little time goes before those that have waited longer', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(1000);
  onTestFinished(() => now.mockRestore());
  const share = shares();
  share('ann').worked(200);
  now.mockReturnValue(1500);
  share('bob').worked(3);
  const order = [];
  const ask = async (key) => {
    await share(key).turn();
    order.push(key);
  };
  await Promise.all(['ann', 'bob'].map(ask));
  expect(order).toEqual(['bob', 'ann']);
});

test.each([{}, { cache: { ttl_ms: 60_000 } }])(
  'floods of small chunks take turns, and arrive whole (%j)',
  async (rest) => {
    const words = times(20_000, (index) => ` ${index}`);
    const events = words.map(
      (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`,
    );
    const ending = `data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] })}\n\n`;
    const flood = events.join('') + ending;
    const answer = (_, response) => void response.writeHead(200, { 'content-type': 'text/event-stream' }).end(flood);
    const { ask, load } = await startTenants({ answer, ...rest });
    const take = vi.spyOn(load.turns, 'take');
    const replies = await Promise.all(times(16, () => ask('ann', saying('Go', { stream: true }))));
    for (const { raw } of replies) {
      const text = [...raw.matchAll(/"content":"([^"]*)"/g)].map(([, content]) => content).join('');
      expect([text === words.join(''), raw.endsWith('data: [DONE]\n\n')]).toEqual([true, true]);
    }
    expect(take.mock.calls.length).toBeGreaterThan(10);
  },
);
