import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { eventsOf, flow, llm } from '../../../test/support/gateway.ts';
import { chunk, completion, sendEvents } from '../../../test/support/mock-provider.ts';
import { as, CHAT, MIB, saying, startTenants } from '../../../test/support/tenants.ts';
import { ROOM_WAIT_MS, UPLOAD_STALL_MS } from '../../app/http/read-body.ts';

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const codeOf = ({ status, body }) => [status, body.error?.code];

/** Writes `part` for as long as anybody reads. */
function pour(response, type, head, part) {
  const go = () => {
    while (response.write(part));
  };
  response.writeHead(200, { 'content-type': type }).on('drain', go).write(head);
  go();
}

describe('what a small request makes', () => {
  test('rewrites that multiply a message are refused, and the memory is given back', async () => {
    const { ask, load, main } = await startTenants();
    const rewrite = (i) => ({
      kind: 'rewrite',
      inputs: [i ? `n${i - 1}` : 'in'],
      prompt_template: i ? '{{prompt}}.' : '{{prompt}}'.repeat(1000),
    });
    const flow_ir = flow(Object.fromEntries(times(50, (i) => [`n${i}`, rewrite(i)])));
    const reply = await ask('ann', saying('a'.repeat(30_000), { flow_ir }));
    expect(codeOf(reply)).toEqual([413, 'request_too_large']);
    expect(Number(reply.body.error.node.slice(1))).toBeLessThan(5);
    expect([load.bytes, main.calls.length]).toEqual([0, 0]);
  });

  const inMap = (inner) => ({
    kind: 'map',
    inputs: ['in'],
    max_items: 100,
    concurrency: 100,
    on_error: 'input',
    flow: { item: { kind: 'input' }, inner, done: { kind: 'output', inputs: ['inner'] } },
  });
  const each = { type: 'noul', instructions: 'a'.repeat(1800) };

  test.each([
    ['maps', inMap({ kind: 'const', value: 0, inputs: ['item'] })],
    ['decisions', { kind: 'decision', each, max_items: 100, inputs: ['in'] }],
  ])('a map of %s is refused when it outgrows its share, whatever on_error says', async (_, inner) => {
    const { ask, open, load } = await startTenants({ limits: { held_bytes: 16 * MIB } });
    open('bob', CHAT, Buffer.from('{'), 2);
    await until(() => expect(load.requests).toBe(1));
    const { status, body } = await ask('ann', {
      flow_input: times(100, () => 'a'.repeat(1000)),
      flow_ir: flow({ all: inMap(inner) }),
    });
    expect([status, body.error.message]).toEqual([429, expect.stringContaining('held_bytes')]);
    expect(load.of('ANN').bytes).toBe(0);
  });

  test('parallel calls with large prompts wait for memory, and all are served', async () => {
    let most = 0;
    const answer = () => {
      most = Math.max(most, load.bytes);
      return completion('Hi');
    };
    const { ask, open, load, main } = await startTenants({ answer, limits: { held_bytes: 16 * MIB } });
    // A request that has the process to itself may go past held_bytes.
    open('bob', CHAT, Buffer.from('{'), 2);
    await until(() => expect(load.requests).toBe(1));
    const calls = times(16, (i) => [`n${i}`, llm(['in'], { template: `${i}${'$1'.repeat(100)}` })]);
    const flow_ir = flow({ ...Object.fromEntries(calls), all: llm(calls.map(([label]) => label)) });
    expect((await ask('ann', saying('a'.repeat(20_000), { flow_ir }))).status).toBe(200);
    expect(main.calls).toHaveLength(17);
    expect(most).toBeGreaterThan(4 * MIB);
    expect(most).toBeLessThan(16 * MIB);
  });
});

describe('JSON values', () => {
  const GEMINI = '/v1beta/models/small:generateContent';
  const withSchema = (schema) =>
    `{"contents":[{"parts":[{"text":"Hi"}]}],"generationConfig":{"responseSchema":${schema}}}`;
  const lists = (count) => `{"anyOf":[${times(count, () => `{"anyOf":[${'{},'.repeat(99_999)}{}]}`)}]}`;

  test.each([
    ['100 lists of 100,000', () => lists(100), 'more than 2000000 JSON values'],
    ['10 lists of 100,000', () => lists(10), 'too much work'],
  ])('a schema with %s is refused', async (_, schema, message) => {
    const { post, ask, main } = await startTenants();
    const { status, body } = await post(GEMINI, withSchema(schema()), as('ann'));
    expect([status, body.error.message, main.calls.length]).toEqual([400, expect.stringContaining(message), 0]);
    expect((await ask('ann')).status).toBe(200);
  });
});

describe('uploads', () => {
  test('two keys that stall large ones leave room for small requests and for a third key, and are cut off', async () => {
    const { ask, open, ring, load } = await startTenants({ limits: { held_bytes: 32 * MIB } });
    const almost = Buffer.alloc(2 * MIB - 1, ' ');
    const uploads = times(16, (i) => open(i % 2 ? 'ann' : 'bob', CHAT, almost, 2 * MIB));
    await until(() => expect(load.requests).toBe(16));
    expect(load.bytes).toBeLessThan(22 * MIB);
    for (const key of ['ann', 'bob', 'cat']) expect((await ask(key)).status).toBe(200);
    expect((await ask('cat', saying('a'.repeat(MIB)))).status).toBe(200);

    ring(ROOM_WAIT_MS);
    await until(() => {
      ring(UPLOAD_STALL_MS);
      expect(load.bytes).toBe(0);
    });
    const statuses = await Promise.all(uploads.map(async ({ response }) => (await response)?.statusCode));
    expect(statuses).toContain(408);
    expect(statuses.filter((status) => ![408, 429, undefined].includes(status))).toEqual([]);
  });

  test('a large body waits for room, and is served when there is some', async () => {
    const { ask, open, load } = await startTenants({ limits: { held_bytes: 16 * MIB } });
    const first = open('ann', CHAT, Buffer.from('{'), 4 * MIB);
    await until(() => expect(load.bytes).toBeGreaterThan(4 * MIB));
    const second = ask('ann', saying('a'.repeat(2 * MIB)));
    await until(() => expect(load.of('ANN').awaitingMemory.size).toBe(1));
    first.sending.destroy();
    expect((await second).status).toBe(200);
  });

  test("one key's many small ones fill only its share", async () => {
    const { ask, open, load } = await startTenants({ limits: { held_bytes: 2 * MIB } });
    const uploads = times(120, () => open('ann', CHAT, Buffer.from('{'), 2));
    expect((await Promise.race(uploads.map(({ response }) => response))).statusCode).toBe(429);
    expect(load.bytes).toBeLessThanOrEqual(1.5 * MIB);
    expect((await ask('bob')).status).toBe(200);
  });
});

describe('compressed bodies', () => {
  const gzipped = { headers: { ...as('ann').headers, 'content-encoding': 'gzip' } };

  test.each([CHAT, '/v1/responses', '/v1/messages', '/v1beta/models/small:generateContent'])(
    'count at their decoded size on %s',
    async (path) => {
      const { post, ask, open, load } = await startTenants({ limits: { held_bytes: 8 * MIB } });
      open('bob', CHAT, Buffer.from('{'), 2);
      await until(() => expect(load.requests).toBe(1));
      const { status, raw } = await post(path, gzipSync(`{"a":"${'a'.repeat(10 * MIB)}"}`), gzipped);
      expect([status, raw, load.of('ANN').bytes]).toEqual([429, expect.stringContaining('held_bytes'), 0]);
      expect((await ask('bob')).status).toBe(200);
    },
  );
});

describe('a reply that nobody reads', () => {
  const large = Buffer.from(JSON.stringify({ messages: saying('a'.repeat(30e6)).messages }));

  test('keeps its place and its memory until it expires', async () => {
    const { post, open, ring, load } = await startTenants({ ann: { concurrent_requests: 1 }, deadline_ms: 77_000 });
    const small = () => post('/v1/compact', { messages: saying('Hi').messages }, as('ann'));
    expect((await open('ann', '/v1/compact', large).response).statusCode).toBe(200);
    expect((await small()).body.error.message).toContain('concurrent_requests');
    expect(load.bytes).toBeGreaterThan(50e6);
    ring(77_000);
    await until(() => expect(load.bytes).toBe(0));
    expect((await small()).status).toBe(200);
  });

  test('counts when it waits behind another on its connection, until that closes', async () => {
    const { url, load } = await startTenants({ answer: () => new Promise(() => {}) });
    const body = JSON.stringify(saying('Hi'));
    const head = `host: x\r\nauthorization: ${as('ann').headers.authorization}\r\n`;
    const socket = connect(Number(new URL(url).port), '127.0.0.1');
    socket.write(`POST ${CHAT} HTTP/1.1\r\n${head}content-length: ${body.length}\r\n\r\n${body}`);
    socket.write(`GET /v1/models HTTP/1.1\r\n${head}\r\n`.repeat(5));
    await until(() => expect(load.requests).toBe(6));
    socket.destroy();
    await until(() => expect(load).toMatchObject({ requests: 0, bytes: 0 }));
  });
});

describe("providers' replies", () => {
  test.each([
    ['replies', false, 'application/json', '{"id":"'],
    ['events', true, 'text/event-stream', 'data: {"id":"'],
  ])('twelve %s that never end are bounded together, and blame no provider', async (_, stream, type, head) => {
    const answer = (call, response) =>
      call.body.user ? pour(response, type, head, 'x'.repeat(65_536)) : completion('Hi');
    const { ask, open, load } = await startTenants({ answer, limits: { held_bytes: 32 * MIB } });
    open('cat', CHAT, Buffer.from('{'), 2);
    await until(() => expect(load.requests).toBe(1));
    const replies = await Promise.all(times(12, () => ask('ann', saying('Hi', { user: 'pour', stream }))));
    for (const reply of replies)
      expect([...codeOf(reply), reply.body.error.message]).toEqual([
        429,
        'rate_limit',
        expect.stringContaining('held_bytes'),
      ]);
    expect(load.of('ANN').bytes).toBe(0);
    expect((await ask('bob')).status).toBe(200);
  });

  test.each([
    ['a model', { model: 'small' }],
    ['a flow', { flow_ir: flow({ call: { kind: 'model', inputs: ['in'], targets: [{ model: 'small' }] } }) }],
  ])('a huge stream from %s to a Responses client ends in a coded error', async (_, members) => {
    const piece = `data: ${JSON.stringify(chunk({ content: 'x'.repeat(60_000) }))}\n\n`;
    const { post, load } = await startTenants({
      answer: (_, response) => pour(response, 'text/event-stream', '', piece),
    });
    const { raw } = await post('/v1/responses', { ...members, input: 'Hi', stream: true }, as('ann'));
    const { type, response } = eventsOf(raw.slice(raw.lastIndexOf('event: '))).at(-1);
    expect([type, response.error.code]).toEqual(['response.failed', 'bad_response']);
    await until(() => expect(load.bytes).toBe(0));
  });

  test('a long stream to a Chat Completions client is not kept, so it is not counted', async () => {
    let held = 0;
    const answer = async (_, response) => {
      for (let i = 0; i < 200; i++)
        await new Promise((sent) => sendEvents(response, chunk({ content: 'x'.repeat(50_000) })).write('', sent));
      held = load.bytes;
      sendEvents(response, chunk({}, 'stop'), '[DONE]').end();
    };
    const { ask, open, load } = await startTenants({ answer, limits: { held_bytes: 4 * MIB } });
    open('cat', CHAT, Buffer.from('{'), 2);
    const { raw } = await ask('ann', saying('Hi', { stream: true }));
    expect([raw.endsWith('data: [DONE]\n\n'), raw.length > 1e7, held < MIB]).toEqual([true, true, true]);
  });
});

describe('large work that is meant well, in the memory of a 512 MiB heap', () => {
  const limits = { held_bytes: 168 * MIB };
  const reply = { id: 'm', content: [{ type: 'text', text: 'Hi' }], stop_reason: 'end_turn', usage: {} };

  test('a 30 MB image is converted twice', async () => {
    const { post, open, main } = await startTenants({ limits, api: 'anthropic', answer: () => reply });
    open('cat', CHAT, Buffer.from('{'), 2);
    const data = 'A'.repeat(30e6);
    const contents = [{ parts: [{ text: 'Look' }, { inlineData: { mimeType: 'image/png', data } }] }];
    expect((await post('/v1beta/models/small:generateContent', { contents }, as('ann'))).status).toBe(200);
    expect(main.calls[0].body.messages[0].content[1].source.data.length).toBe(data.length);
  });

  test("an agent's 3,000 tool calls are converted twice", async () => {
    const { post, main } = await startTenants({ limits, api: 'anthropic', answer: () => reply });
    const turns = times(3000, (i) => [
      { type: 'function_call', call_id: `c${i}`, name: 'read', arguments: JSON.stringify({ path: `src/${i}.ts` }) },
      { type: 'function_call_output', call_id: `c${i}`, output: 'const a = "b";\n'.repeat(100) },
    ]);
    const input = [{ role: 'user', content: 'Go' }, ...turns.flat()];
    expect((await post('/v1/responses', { model: 'small', input }, as('ann'))).status).toBe(200);
    expect(main.calls[0].body.messages).toHaveLength(6001);
  });
});

test("a fault deep in Gemini's schema is refused at once, with its place", async () => {
  const { post } = await startTenants();
  const responseSchema = JSON.parse(`${'{"items":'.repeat(70)}{}${'}'.repeat(70)}`);
  const body = { contents: [{ parts: [{ text: 'Hi' }] }], generationConfig: { responseSchema } };
  const { status, raw } = await post('/v1beta/models/small:generateContent', body, as('ann'));
  expect([status, raw]).toEqual([400, expect.stringMatching(/responseSchema(\/items){65} is nested more than 64/)]);
});
