/** What the ledger adds to a request, and how its queries grow with it. docs/performance.md has the method. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from 'commander';
import { DAY_MS, dayName, startOfDay } from '../../../host-ts/src/base/time/calendar.ts';
import { fileIn } from '../../../host-ts/src/ops/ledger/location.ts';
import type { UsageRow } from '../../../host-ts/src/ops/ledger/types.ts';
import { open as openPostgres } from '../../../host-ts/src/ops/ledger/worker/postgres.ts';
import { open as openSqlite } from '../../../host-ts/src/ops/ledger/worker/sqlite.ts';
import { startPostgres } from '../../soak/databases.ts';
import { drive, medianOf, type Sample } from '../load.ts';
import { startMock } from '../mock.ts';
import { type Launch, type Running, startProcess } from '../process.ts';
import { floor, flowir } from '../servers.ts';
import { figure, printTable, times } from '../table.ts';
import { SMALL_CHAT } from '../workloads.ts';
import { DAYS, fill, MODELS, TEAMS } from './fill.ts';

const FEW = 100_000;
const WARM_UP_REQUESTS = 20_000;
const ROUNDS = 9;
const ROUND_MS = 1000;

const { requests, postgres } = program
  .option('--requests <count>', 'in the larger ledger', Number, 10_000_000)
  .option('--postgres', 'in place of SQLite')
  .parse()
  .opts<{ requests: number; postgres?: boolean }>();

const today = startOfDay(Date.now());
const since = today - DAYS * DAY_MS;
const month = `since=${dayName(since)}&until=${dayName(today)}`;
const mock = await startMock();
const cleanUps: (() => unknown)[] = [() => mock.close()];
const rows: string[][] = [];
const report = (what: string, measured: string, limit = '', isMet?: boolean) =>
  rows.push([what, measured, limit, isMet === undefined ? '' : isMet ? 'met' : 'missed']);

async function start(launch: Launch): Promise<Running> {
  const server = await startProcess(launch);
  cleanUps.unshift(server.stop);
  return server;
}

async function gatewayWith(count: number): Promise<Running> {
  const store = mkdtempSync(join(tmpdir(), 'flowir-bench-'));
  const server = postgres ? await startPostgres() : undefined;
  cleanUps.unshift(
    () => rmSync(store, { recursive: true }),
    async () => server?.close(),
  );
  const { url } = server?.settings ?? {};
  await fill(url ? openPostgres(url) : openSqlite(fileIn(store)), count, since);
  return start(flowir(mock.url, { store, ledger: { url } }));
}

/** They take turns, so that a noisy moment falls on all alike. The first round warms up. */
async function inTurns<Result>(rounds: number, tasks: (() => Promise<Result>)[]): Promise<Result[][]> {
  const results = tasks.map((): Result[] => []);
  for (let round = 0; round <= rounds; round++)
    for (const [at, task] of tasks.entries()) results[at]?.push(await task());
  return results.map((all) => all.slice(1));
}

/** It fails unless the answer counts every request. */
async function queryMs({ url }: Running, query: string, count: number, groups?: number): Promise<number> {
  const began = performance.now();
  const { rows: found } = (await (await fetch(`${url}/x/usage?${query}`)).json()) as { rows: UsageRow[] };
  const ms = performance.now() - began;
  const total = found.reduce((sum, row) => sum + row.requests, 0);
  if (total !== count || (groups && found.length !== groups)) throw new Error(`${query} counted ${total} of ${count}`);
  return ms;
}

const median = (values: number[] = []) => values.sort((a, b) => a - b)[values.length >> 1] as number;
const traffic = (server: Running) => drive(server, SMALL_CHAT, ROUND_MS);

try {
  const [small, large] = [await gatewayWith(FEW), await gatewayWith(requests)];
  const byTeam = (server: Running, count: number) =>
    queryMs(server, `${month}&group_by=org_id,model`, count, TEAMS * MODELS);
  const [fewMs, manyMs] = (await inTurns(25, [() => byTeam(small, FEW), () => byTeam(large, requests)])).map(
    median,
  ) as [number, number];
  const sizes = `${requests.toLocaleString('en-US')} requests, to ${FEW.toLocaleString('en-US')}`;
  report(
    `a month by team and model over ${sizes}`,
    `${times(manyMs / fewMs)} (${figure(manyMs)} ms)`,
    times(3),
    manyMs <= 3 * fewMs,
  );
  report(
    'the same month by key and model',
    `${figure(await queryMs(large, `${month}&group_by=token_id,model`, requests))} ms`,
  );
  report('the same month by session', `${figure(await queryMs(large, `${month}&group_by=session`, requests))} ms`);

  const bare = await start(floor(mock.url));
  const without = await start(flowir(mock.url, { ledger: { requests: false } }));
  const whileQueried = async () => {
    let isOver = false;
    const asking = (async () => {
      while (!isOver) await Promise.all([byTeam(large, requests), new Promise((resolve) => setTimeout(resolve, 100))]);
    })();
    const sample = await traffic(large);
    isOver = true;
    return asking.then(() => sample);
  };
  for (const server of [bare, without, large])
    for (let sent = 0; sent < WARM_UP_REQUESTS; ) sent += ((await traffic(server)).perSecond * ROUND_MS) / 1000;
  const tasks = [...[bare, without, large].map((server) => () => traffic(server)), whileQueried];
  const [proxy, off, on, queried] = (await inTurns(ROUNDS, tasks)).map(medianOf) as [Sample, Sample, Sample, Sample];
  const added = (on.cpuMs - off.cpuMs) / proxy.cpuMs;
  report('CPU that the ledger adds to a small chat, to the floor', times(added), times(0.25), added <= 0.25);
  for (const rank of ['p50', 'p99'] as const)
    report(
      `${rank} of small chats while that month is asked for ten times a second, to without`,
      times(queried[`${rank}Ms`] / on[`${rank}Ms`]),
    );
  printTable([postgres ? 'on PostgreSQL' : 'on SQLite', 'measured', 'at most', ''], rows);
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
