import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'iovalkey';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lacksValkey, startValkey } from '../../../test/support/valkey.ts';
import { systemClock } from '../../base/time/clock.ts';
import { openRedisStore } from './redis.ts';
import { parseAddress } from './redis-address.ts';
import { Spend } from './spend.ts';

const FREE = { spend: {} };
const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 20 });

async function setUp(serverOptions = {}, storeOptions = {}) {
  const server = await startValkey(serverOptions);
  onTestFinished(server.close);
  const open = async ({ url = server.url, ...rest } = {}) => {
    const events = [];
    const options = {
      clock: systemClock,
      wallClock: () => Date.UTC(2030, 0, 30, 12),
      ...storeOptions,
      ...rest,
    };
    const store = await openRedisStore(parseAddress(url, 'store'), {
      ...options,
      spend: new Spend(options.wallClock),
      emit: (event) => events.push(event),
    });
    onTestFinished(() => store.close());
    return Object.assign(store, { events, types: () => events.map(({ type }) => type) });
  };
  const command = async (...args) => {
    const client = new Redis(server.url);
    return client.call(...args).finally(() => client.disconnect());
  };
  const total = async () => Number(await command('HGET', 'flowir:totals:2030-01', 'team a'));
  return { server, open, command, total, a: await open(), b: await open() };
}

const book = async (store, usd, allowance = FREE) => (await store.hold('team a', allowance, usd)).settle(usd);
const granted = (answers) => answers.filter((answer) => !answer.limit);
const race = (stores, ask) => Promise.all(Array.from({ length: 40 }, (_, i) => ask(stores[i % 2])));

describe.skipIf(lacksValkey())('the shared store', () => {
  test('racing replicas get exactly the rate, the places and the budget', async () => {
    const { a, b } = await setUp();
    const rated = await race([a, b], (store) => store.enter('r', { ...FREE, requestsPerMinute: 7 }));
    expect(granted(rated)).toHaveLength(7);
    expect(rated.at(-1)).toEqual({ limit: 'requests_per_minute', retryAfterMs: expect.closeTo(58_000, -4) });

    const both = { ...FREE, concurrentRequests: 3, requestsPerMinute: 4 };
    const places = granted(await race([a, b], (store) => store.enter('c', both)));
    expect(places).toHaveLength(3);
    for (const place of places) place.leave();
    await Promise.all([a.spent('c'), b.spent('c')]);
    expect(granted(await race([a, b], (store) => store.enter('c', both)))).toHaveLength(1);

    const budget = { spend: { day: 1 } };
    const holds = granted(await race([a, b], (store) => store.hold('s', budget, 0.25)));
    expect(holds).toHaveLength(4);
    expect(await b.hold('s', budget, 0)).toEqual({ limit: 'spend_per_day', retryAfterMs: 1000, isHeld: true });
    for (const hold of holds) hold.settle(0.5);
    await a.spent('s');
    expect(await b.spent('s')).toEqual({ day: 2, month: 2, year: 2 });
    expect(await b.hold('s', budget, 0)).toEqual({ limit: 'spend_per_day', retryAfterMs: 12 * 3_600_000 });
  });

  test('an account without limits waits for nothing, and its spend is shared', async () => {
    const { a, b } = await setUp();
    a.enter('team a', FREE).leave();
    a.hold('team a', FREE, 1).settle(0.5);
    await eventually(() => b.spent('team a')).toEqual({ day: 0.5, month: 0.5, year: 0.5 });
  });

  test('a new day starts at nothing and the month goes on', async () => {
    let now = Date.UTC(2030, 0, 30, 23);
    const { a } = await setUp({}, { wallClock: () => now });
    await book(a, 1, { spend: { day: 1 } });
    now += 3_600_000;
    await book(a, 1, { spend: { day: 1 } });
    expect(await a.spent('team a')).toEqual({ day: 1, month: 2, year: 2 });
    expect((await a.hold('team a', { spend: { day: 1, month: 2 } }, 1)).limit).toBe('spend_per_month');
  });

  test('leases last while their replica lives, and expire after it', async () => {
    const { a, b } = await setUp({}, { leaseMs: 1200 });
    const allowance = { concurrentRequests: 1, spend: { day: 1 } };
    const ask = async (store) => [
      (await store.enter('x', allowance)).limit,
      (await store.hold('x', allowance, 1)).limit,
    ];
    await ask(a);
    await sleep(1800);
    expect(await ask(b)).toEqual(['concurrent_requests', 'spend_per_day']);
    await a.close();
    await sleep(1300);
    expect(await ask(b)).toEqual([undefined, undefined]);
  });

  test('breakers open and close in every replica', async () => {
    const { a, b } = await setUp();
    a.breakers.open('lone \ud800', 1000);
    for (let i = 0; i < 3; i++) a.breakers.recordFault('p/m');
    await eventually(() => b.breakers.isOpen('p/m')).toBe(true);
    a.breakers.recordSuccess('p/m');
    await eventually(() => b.breakers.isOpen('p/m')).toBe(false);
    for (let i = 0; i < 3; i++) a.breakers.recordFault('p/m');
    await eventually(() => b.breakers.isOpen('p/m')).toBe(true);
    b.breakers.recordSuccess('p/m');
    await eventually(() => a.breakers.isOpen('p/m')).toBe(false);
    expect(a.events).toEqual([]);
  });

  test.each([true, false])('a restart loses and doubles nothing (persistent: %s)', async (persistent) => {
    const { server, a, b, open, total } = await setUp({ persistent });
    const gone = await open();
    await book(gone, 8);
    await gone.close();
    await book(a, 1);
    expect(await a.spent('team a')).toMatchObject({ day: 9 });
    await server.stop();
    await eventually(() => a.isHealthy || b.isHealthy).toBe(false);
    const onePlace = { ...FREE, concurrentRequests: 1 };
    const place = a.enter('team a', onePlace);
    expect(a.hold('team a', { spend: { day: 9 } }, 1).limit).toBe('spend_per_day');
    await book(a, 2);
    await book(b, 4);
    await server.start();
    for (const store of [a, b]) await eventually(store.types).toEqual(['store_down', 'store_up']);
    expect(await total()).toBe(15);
    expect(await b.spent('team a')).toEqual({ day: 15, month: 15, year: 15 });
    expect((await b.enter('team a', onePlace)).limit).toBe('concurrent_requests');
    place.leave();
    await eventually(async () => (await b.enter('team a', onePlace)).limit).toBe(undefined);
  });

  test('a server that is emptied while connected is filled again, past one page', async () => {
    const { a, b, command, total } = await setUp();
    for (let i = 0; i < 1200; i++) a.hold(`account ${i}`, FREE, 0).settle(1);
    await book(a, 3);
    await eventually(() => b.spent('team a')).toEqual({ day: 3, month: 3, year: 3 });
    await a.close();
    await command('FLUSHALL');
    await eventually(total).toBe(3);
    expect(await command('HLEN', 'flowir:totals:2030-01')).toBe(1201);
  });

  test('a paused server holds up only the calls under way, and their late effects are undone', async () => {
    const { server, a, b, total } = await setUp();
    const allowance = { concurrentRequests: 1, spend: { day: 100 } };
    const held = await a.hold('team a', allowance, 1);
    server.pause();
    held.settle(1);
    const place = await a.enter('team a', allowance);
    expect(a.types()).toEqual(['store_down']);
    expect(a.enter('team a', allowance).limit).toBe('concurrent_requests');
    a.hold('team a', allowance, 2).settle(2);
    place.leave();
    server.resume();
    await eventually(() => a.events.length === 2 && b.isHealthy).toBe(true);
    expect(await total()).toBe(3);
    expect((await b.enter('team a', allowance)).limit).toBe(undefined);
  });

  test('a stall of this process is not taken for an outage', async () => {
    const { a } = await setUp();
    const asked = a.enter('x', { ...FREE, requestsPerMinute: 1 });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    await asked;
    expect(a.events).toEqual([]);
  });

  test('a server that refuses writes counts as away', async () => {
    const { a, command, total } = await setUp();
    await command('CONFIG', 'SET', 'maxmemory', '1');
    await book(a, 1, { spend: { day: 5 } });
    await eventually(() => a.isHealthy).toBe(false);
    await command('CONFIG', 'SET', 'maxmemory', '0');
    await eventually(a.types).toEqual(['store_down', 'store_up']);
    expect(await total()).toBe(1);
  });

  test('a wrong or missing password stops the start, and no password is shown', async () => {
    const { server, a, open } = await setUp({ password: 'sécret/#%@' });
    expect(a.isHealthy).toBe(true);
    const host = `127.0.0.1:${server.port}`;
    const refusal = (code) => new Error(`store: the server at ${host} refused the user or password (${code})`).message;
    await expect(open({ url: `valkey://:hunter2@${host}` })).rejects.toHaveProperty('message', refusal('WRONGPASS'));
    await expect(open({ url: `redis://${host}` })).rejects.toHaveProperty('message', refusal('NOAUTH'));
    await server.stop();
    await eventually(a.types).toEqual(['store_down']);
    expect(JSON.stringify(a.events)).not.toContain('cret');
  });
});
