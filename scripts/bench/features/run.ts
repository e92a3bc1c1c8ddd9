/** The CPU time and memory of each feature, at a size and ten times that. `--only TEXT` picks tables or rows by name. */

import { parseArgs } from 'node:util';
import { startMock } from '../mock.ts';
import { figure, printTable } from '../table.ts';
import { SMALL_CHAT } from '../workloads.ts';
import { commands, driverRequests } from './commands.ts';
import { everyFeature, manyOffers } from './config.ts';
import { flows, histories } from './flows.ts';
import { libraryRows } from './library.ts';
import { plugins } from './plugins.ts';
import { admissions, crowdedChats, serverStarts } from './processes.ts';
import { answer } from './providers.ts';
import * as requests from './requests.ts';
import { cellsOf, type Floor, type Group, headerOf } from './row.ts';
import { bareNodeMs } from './scratch.ts';
import { type Probed, send, servedRow, startProbed } from './served.ts';

const { only = [''] } = parseArgs({ options: { only: { type: 'string', multiple: true } } }).values;
const mock = await startMock(answer);
const main = await startProbed(mock.url, everyFeature(mock.url));
const byOffers = new Map<number, Probed>();

async function withOffers(count: number): Promise<Probed> {
  const known = byOffers.get(count);
  if (known) return known;
  const server = await startProbed(mock.url, manyOffers(count));
  byOffers.set(count, server);
  await send(server, { ...SMALL_CHAT, body: SMALL_CHAT.body.replace('small', 'profile:default') }, 1000);
  return server;
}

function floorOf(name: string, measure: () => Promise<number>): Floor {
  let known: Promise<number> | undefined;
  const announced = (ms: number) => {
    console.log(`\nThe floor, ${name}, takes ${figure(ms)} ms of CPU.`);
    return ms;
  };
  return { name, cpuMs: () => (known ??= measure().then(announced)) };
}

const chat = floorOf('a small chat', async () => {
  await send(main, SMALL_CHAT, 2500);
  return (await send(main, SMALL_CHAT, 1000)).cpuMs;
});
const bareNode = floorOf("Node's own start", bareNodeMs);

const served = (title: string, features: requests.Feature[], serverFor = async (_size: number) => main): Group => ({
  title,
  memory: 'peak heap MB of a call',
  floor: chat,
  rows: features.map((feature) => servedRow(feature, serverFor)),
});

const groups: Group[] = [
  served('small chat, client → provider', requests.smallChats),
  served('large chat, client → provider', requests.largeChats),
  served('short turns, client → provider', requests.shortTurns),
  served('stream, client → provider', requests.streams),
  served('route', requests.routes),
  served('plugin', plugins),
  served('flow', flows),
  served('history', histories),
  served('data operation', requests.dataOperations),
  served('compaction', requests.compactions),
  served('embeddings', requests.embeddings),
  served('ranking', requests.rankings, withOffers),
  { title: 'small chat among', memory: 'resident MB', floor: chat, rows: crowdedChats(mock.url) },
  { title: 'admission', memory: 'resident MB', floor: chat, rows: admissions(mock.url) },
  { title: 'start-up', memory: 'resident MB', floor: bareNode, rows: serverStarts(mock.url) },
  { title: 'command', memory: 'peak resident MB', floor: bareNode, rows: commands(mock.url) },
  { title: 'library', memory: 'peak resident MB', floor: bareNode, rows: libraryRows },
  { title: 'driver', memory: 'peak resident MB', floor: bareNode, rows: driverRequests },
];

try {
  let matched = false;
  for (const group of groups) {
    const lines: string[][] = [];
    for (const row of group.rows) {
      const name = `${group.title}: ${row.name}`;
      if (!only.some((text) => name.includes(text))) continue;
      matched = true;
      try {
        const floorMs = await group.floor.cpuMs();
        lines.push(cellsOf(row, await row.measure(), floorMs));
      } catch (error) {
        console.error(`${name} failed: ${(error as Error).message}`);
        process.exitCode = 1;
      }
    }
    if (lines.length > 0) printTable(headerOf(group), lines);
  }
  if (!matched) throw new Error(`no row's name holds ${only.join(' or ')}`);
} finally {
  await Promise.all([main, ...byOffers.values()].map((server) => server.stop()));
  mock.close();
}
