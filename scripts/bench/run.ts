/** What flowir adds to a call, beside a bare proxy and other gateways. docs/performance.md has the method. */
import { cpus } from 'node:os';
import { basename, resolve } from 'node:path';
import { Option, program } from 'commander';
import { afterStart, type Contender, compare, type Schedule, sampleOf, type Trial, trialOf } from './compare.ts';
import { flowTargets, inMs, type Target } from './flow-targets.ts';
import { jsonMs, type Sample } from './load.ts';
import { startMock } from './mock.ts';
import { litellm, type Peer, portkey, smg } from './peers.ts';
import { type Running, startProcess } from './process.ts';
import { MOST_RESIDENT_MB, ROWS, type Row } from './rows.ts';
import { CALLER_KEY, floor, flowir, WITH_BUDGET } from './servers.ts';
import { figure, printTable, times } from './table.ts';
import { ROUTES } from './workloads.ts';

const PEERS = { smg, portkey, litellm };
const ROW_NAMES = [...Object.keys(ROWS), 'start', 'flows'];
const PEER_NAMES = Object.keys(PEERS);
const STARTS = 7;
/** A server that takes longer than this is started only once. */
const SLOW_START_MS = 3000;

const options = program
  .addOption(new Option('--rows <name...>', 'the work to time').choices(ROW_NAMES).default(ROW_NAMES))
  .addOption(new Option('--peers <name...>', 'the other gateways').choices(PEER_NAMES).default(PEER_NAMES))
  .option('--no-peers', 'only the floor and flowir')
  .option('--against <folder...>', 'other built copies of flowir to time too', [])
  .option('--rounds <count>', 'of each server on each row', Number, 7)
  .option('--round-ms <ms>', 'the length of a round', Number, 500)
  .option('--warm-up-ms <ms>', 'before the rounds', Number, 1500)
  .parse()
  .opts<Schedule & { rows: string[]; peers: (keyof typeof PEERS)[] | false; against: string[] }>();

const mock = await startMock();
const ourBuild = (name: string, home?: string, routes?: object): Peer => ({
  name,
  launch: flowir(mock.url, { ...WITH_BUDGET, routes }, [], home),
  headers: { authorization: `Bearer ${CALLER_KEY}` },
});
const bareProxy: Peer = { name: 'floor', launch: floor(mock.url) };
const own = [bareProxy, ourBuild('flowir'), ...options.against.map((home) => ourBuild(basename(home), resolve(home)))];
const setUps = [...own];
for (const name of options.peers || []) setUps.push(await PEERS[name](mock.url));

const running: Running[] = [];
async function start({ launch, ...peer }: Peer): Promise<Running & Contender> {
  const server = await startProcess(launch);
  running.push(server);
  return { ...server, ...peer };
}

const targets: Target[] = [];
/** The cells of the first table, which has a column for each server. */
const summary: string[][] = [];
const details: string[][] = [];

/** The floor comes first and flowir second. */
async function measure(row: Row, all: readonly Contender[], schedule: Schedule): Promise<void> {
  const { work, limit, isShared, isLocal } = row;
  const servers = isShared ? all : all.slice(0, own.length);
  const trials = servers.map((server) => trialOf(server, work));
  const parsing: Trial = async () => ({ cpuMs: jsonMs(work.body), p50Ms: 0, p99Ms: 0, perSecond: 0 });
  if (isLocal) trials[0] = parsing;
  // Latency is given as what a server adds to a call straight to the mock.
  if (isShared) trials.push(trialOf({ name: 'mock', url: mock.url, cpuMs: () => 0 }, work));
  const results = await compare(trials, schedule);
  const direct = isShared ? sampleOf(results.pop()) : undefined;
  const floorMs = sampleOf(results[0]).cpuMs;
  const cellOf = (result: Sample | Error) => (result instanceof Error ? 'failed' : times(result.cpuMs / floorMs));
  summary.push([
    work.name,
    inMs(floorMs),
    ...all.slice(1).map((_, at) => (results[at + 1] ? cellOf(results[at + 1] as Sample) : '')),
  ]);
  for (const [at, result] of results.entries()) {
    const { name } = servers[at] as Contender;
    if (result instanceof Error) console.error(`${name} failed on "${work.name}": ${result.message}`);
    else if (direct) {
      const figures = [result.cpuMs, result.p50Ms - direct.p50Ms, result.p99Ms - direct.p99Ms, result.perSecond];
      details.push([work.name, name, ...figures.map(figure)]);
    }
  }
  if (limit) targets.push([`${work.name}, to the floor`, sampleOf(results[1]).cpuMs / floorMs, limit, times]);
}

async function measureRows(): Promise<void> {
  const chosen = options.rows.flatMap((name) => ROWS[name] ?? []);
  if (chosen.length === 0) return;
  const servers: (Running & Contender)[] = [];
  for (const setUp of setUps) servers.push(await start(setUp));
  const inMb = (value: number) => `${figure(value)} MB`;
  for (const isShared of [true, false]) {
    const rows = chosen.filter((row) => !!row.isShared === isShared);
    if (rows.length === 0) continue;
    for (const row of rows) await measure(row, servers, row === chosen[0] ? afterStart(options) : options);
    const what = isShared ? 'resident after that load' : 'resident after these too';
    const sizes = servers.map((server, at) => (isShared || at < own.length ? server.memoryMb() : undefined));
    summary.push([what, ...sizes.map((size) => (size ? inMb(size) : ''))]);
    if (isShared) targets.push(['resident after load', sizes[1] as number, MOST_RESIDENT_MB, inMb]);
  }
  await Promise.all(servers.map((server) => server.stop()));
}

async function measureStarts(): Promise<void> {
  const starts = setUps.map((): number[] => []);
  for (let round = 0; round < STARTS; round++) {
    for (const [at, setUp] of setUps.entries()) {
      if ((starts[at]?.[0] ?? 0) > SLOW_START_MS) continue;
      const server = await start(setUp);
      starts[at]?.push(server.startMs);
      await server.stop();
    }
  }
  const medians = starts.map((all) => all.sort((a, b) => a - b)[all.length >> 1] as number);
  summary.push(['start-up', ...medians.map(inMs)]);
  const portkeyMs = medians[setUps.findIndex(({ name }) => name.startsWith('Portkey'))];
  if (portkeyMs) targets.push(["start-up, to Portkey's", (medians[1] as number) / portkeyMs, 1, times]);
}

try {
  await measureRows();
  if (options.rows.includes('start')) await measureStarts();
  if (options.rows.includes('flows'))
    targets.push(
      ...(await flowTargets(await start(bareProxy), await start(ourBuild('flowir', undefined, ROUTES)), options)),
    );
} finally {
  await Promise.all(running.map((server) => server.stop()));
  mock.close();
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
if (summary.length > 0) printTable(['work', ...setUps.map(({ name }) => name)], summary);
if (details.length > 0)
  printTable(['work', 'server', 'CPU ms', 'added p50 ms', 'added p99 ms', 'requests a second'], details);
printTable(
  ['target', 'measured', 'at most', ''],
  targets.map(([what, measured, limit, unit]) => [
    what,
    unit(measured),
    unit(limit),
    measured <= limit ? 'met' : 'missed',
  ]),
);
