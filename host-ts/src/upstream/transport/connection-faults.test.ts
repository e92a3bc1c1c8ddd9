import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { folderWith, serveCli } from '../../../test/support/cli.ts';
import { tried } from '../../../test/support/fleet.ts';
import { configOf, HELLO, policy } from '../../../test/support/gateway.ts';
import { mockProvider, sendJson } from '../../../test/support/mock-provider.ts';
import { openaiWire } from '../../../test/support/openai-wire.ts';
import {
  inOnePiece,
  readStream,
  SECOND_COST,
  sendFrames,
  speaking,
  WIRES,
  wireFleet,
} from '../../../test/support/wires.ts';
import { Failure } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { write } from '../../base/json/write.ts';
import { systemClock } from '../../base/time/clock.ts';
import { Job } from '../../gateway/job.ts';
import { xRouter } from '../../gateway/trace/x-router.ts';

describe.each(WIRES)('$api connections', (wire) => {
  const sound = speaking(wire, { text: 'fine' });
  const refusing = (status, headers?) => (_, response) =>
    sendJson(response, status, wire.errorBody(status, 'no'), headers);
  const { opening, content } = wire.events({ text: 'an answer' });

  test.each([
    ['HTML', 'text/html', '<html>Sign in</html>'],
    ['an object that is no completion', 'application/json', '{"status":"ok"}'],
    ['a list', 'application/json', '[]'],
    ['null', 'application/json', 'null'],
    ['empty', 'application/json', ''],
  ])('a 200 that is %s is a provider failure', async (_, type, body) => {
    const fleet = await wireFleet(wire, { a: (_, response) => response.setHeader('content-type', type).end(body) });
    for (const stream of [false, true]) {
      expect(await fleet.ask({ stream })).toMatchObject({ status: 502, body: { error: { code: 'bad_response' } } });
    }
  });

  test.each(WIRES)('a fallback to $api gets its direct request, and is priced and named as itself', async (next) => {
    const edit = ({ providers }) => {
      providers.a.api = wire.api;
      providers.b.api = next.api;
    };
    const fleet = await wireFleet(wire, { a: refusing(429), b: speaking(next, { text: 'fine' }) }, { edit });
    const members = { messages: [{ role: 'system', content: 'Be brief' }, ...HELLO], max_tokens: 9, temperature: 0 };
    const { body } = await fleet.ask(members);
    await fleet.ask({ ...members, model: 'b/small' });
    expect(body.x_router).toMatchObject({ provider: 'b', served_model_id: 'b-small', cost_usd: SECOND_COST });
    const [fallback, direct] = fleet.mocks.b.calls.map(({ path, headers, raw }) => ({ path, headers, raw }));
    expect(fallback).toEqual(direct);
  });

  test('Retry-After reaches the client and delays a retry', async () => {
    const waits = [];
    const after = (ms, action) => {
      waits.push(ms);
      return systemClock.after(ms === 7000 ? 0 : ms, action);
    };
    const runtime = { clock: { ...systemClock, after } };
    const fleet = await wireFleet(wire, { a: refusing(429, { 'retry-after': '7' }) }, { runtime });
    const policy_ir = policy({ plan: ['always', { action: 'retry_same', attempts: 1 }] });
    const reply = await fleet.ask({ policy_ir, stream: true });
    expect([reply.status, reply.headers.get('retry-after'), tried(reply)]).toEqual([429, '7', 'aa']);
    expect(waits).toContain(7000);
  });

  test('refused connections are free, and count against health', async () => {
    const fleet = await wireFleet(wire, { a: sound, b: sound });
    fleet.mocks.a.close();
    const replies = [await fleet.ask(), await fleet.ask(), await fleet.ask(), await fleet.ask()];
    expect(replies.map(tried)).toEqual(['ab', 'ab', 'ab', 'b']);
    expect(replies[0].body.x_router.cost_usd).toBe(SECOND_COST);
  });

  test.each([
    ['a whole reply', false, undefined],
    ['the first byte', true, undefined],
    ['the rest of a stream', true, [...opening, ...content]],
  ])('a client that leaves before %s closes the upstream call', async (_, stream, frames) => {
    const fleet = await wireFleet(wire, { a: (_, response) => frames && sendFrames(response, frames), b: sound });
    const client = new AbortController();
    const opened = fleet.open({ stream }, { signal: client.signal }).catch(() => {});
    await (frames ? opened : vi.waitFor(() => expect(fleet.callCount()).toBe(1), { interval: 5 }));
    client.abort();
    await fleet.mocks.a.calls[0].closed;
    expect(fleet.callCount()).toBe(1);
  });

  test('a call that its client left is not booked as free', async () => {
    const job = new Job();
    const fleet = await wireFleet(wire, { a: () => void job.cancellation.cancel(new Failure('cancelled', 'left')) });
    const request = { messages: Json.parse(JSON.stringify(HELLO)).items(), params: new Map() };
    await expect(fleet.gateway.chat({ model: '', request }, job)).rejects.toThrow('left');
    expect(JSON.parse(write(xRouter(job)).toString()).cost_usd).toBeNull();
  });

  test.each(['destroy', 'resetAndDestroy', 'end'])(
    'a pooled socket that meets %s does not fail the call',
    async (close) => {
      const used = new WeakSet();
      let stale = 0;
      const a = (call, response) => {
        if (used.has(response.socket)) {
          stale++;
          return void response.socket[close]();
        }
        used.add(response.socket);
        return sound(call, response);
      };
      const fleet = await wireFleet(wire, { a });
      for (let i = 0; i < 4; i++) expect(await fleet.ask()).toMatchObject({ status: 200 });
      expect(stale).toBeGreaterThan(0);
    },
  );

  test('a new connection that breaks is not sent the request again', async () => {
    const fleet = await wireFleet(wire, { a: (_, response) => void response.destroy() });
    expect([(await fleet.ask()).body.error.code, fleet.callCount()]).toEqual(['network_error', 1]);
  });

  test('a configured deadline ends a call that is never answered', async () => {
    const fleet = await wireFleet(wire, { a: () => {} }, { deadline_ms: 40 });
    expect(await fleet.ask({ stream: true })).toMatchObject({ status: 504, body: { error: { code: 'timeout' } } });
  });
});

test("the HTTP client's own five-minute deadlines do not apply", async () => {
  // undici keeps time by its own ticks, which only this module can advance.
  const { default: timers } = await import('undici/lib/util/timers.js');
  const { opening, content, closing } = openaiWire.events({ text: 'late' });
  const waitTenMinutes = async () => {
    for (let i = 0; i < 3; i++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      timers.tick(200_000);
    }
  };
  const a = async (_, response) => {
    await waitTenMinutes();
    sendFrames(response, [...opening, ...content]);
    await waitTenMinutes();
    response.end(inOnePiece(closing));
  };
  const { url } = await wireFleet(openaiWire, { a });
  // Not fetch, whose own deadlines would pass too.
  const sent = request(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
  });
  const [response] = await once(sent.end(JSON.stringify({ messages: HELLO, stream: true })), 'response');
  expect(readStream({ raw: await text(response) })).toMatchObject({ text: 'late', done: true });
});

test("a provider's connection outlasts the HTTP client's own four idle seconds", { timeout: 30_000 }, async () => {
  const sockets = new Set();
  const a = (call, response) => {
    sockets.add(response.socket);
    return speaking(openaiWire, { text: 'fine' })(call, response);
  };
  const fleet = await wireFleet(openaiWire, { a });
  // It then names no time, and closes nothing.
  fleet.mocks.a.server.keepAliveTimeout = 0;
  await fleet.ask();
  await new Promise((resolve) => setTimeout(resolve, 5000));
  await fleet.ask();
  expect([fleet.callCount(), sockets.size]).toEqual([2, 1]);
});

test("idle keep-alive outlasts a balancer's 60 s", async () => {
  const { headers } = await (await wireFleet(openaiWire, { a: speaking(openaiWire, { text: 'fine' }) })).ask();
  expect(Number(headers.get('keep-alive').match(/timeout=(\d+)/)[1])).toBeGreaterThan(60);
});

test('SIGTERM drains the live streams of every adapter', { timeout: 20_000 }, async () => {
  const gate = new EventTarget();
  const mocks = {};
  for (const wire of WIRES) {
    const { opening, content, closing } = wire.events({ text: 'an answer' });
    const mock = await mockProvider(async (_, response) => {
      sendFrames(response, [...opening, ...content]);
      await once(gate, 'open');
      response.end(inOnePiece(closing));
    });
    mocks[wire.api] = { ...mock, api: wire.api };
  }
  const folder = folderWith({ 'flowir.json': JSON.stringify(configOf(mocks)) });
  const { url, stop } = await serveCli(['--config', join(folder, 'flowir.json')]);
  const open = ({ api }) =>
    fetch(`${url}/v1/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ model: `${api}/small`, messages: HELLO, stream: true }),
    });
  const responses = await Promise.all(WIRES.map(open));
  const exited = stop();
  await vi.waitFor(() => expect(fetch(`${url}/healthz`)).rejects.toThrow(), { timeout: 5000 });
  gate.dispatchEvent(new Event('open'));
  for (const response of responses) {
    expect(readStream({ raw: await response.text() })).toMatchObject({ text: 'an answer', done: true });
  }
  expect(await exited).toBe(0);
});
