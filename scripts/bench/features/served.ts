/** Times features against a running server. */
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { drive, jsonMs, medianOf, type Sample } from '../load.ts';
import { type Running, startProcess } from '../process.ts';
import { flowir } from '../servers.ts';
import type { Call, Feature } from './requests.ts';
import type { Cost, Row } from './row.ts';

const WARM_UP_MS = 400;
const ROUND_MS = 50;
const ROUNDS = 3;
const CONNECTIONS = 8;
const PROBE = ['--expose-gc', '--import', new URL('heap-probe.mjs', import.meta.url).href];

export interface Probed extends Running {
  /** The most that the heap and buffers rise during one call, garbage included. */
  peakMb(call: Call): Promise<number>;
}

/** Memory is watched in a second server, since forced collections would slow the one that is timed. */
export async function startProbed(mock: string, config: object): Promise<Probed> {
  let socket = '';
  const timed = await startProcess(flowir(mock, config));
  const watched = await startProcess((port, folder) => {
    socket = join(folder, 'heap.sock');
    return flowir(mock, config, PROBE)(port, folder);
  }).catch(async (error) => {
    await timed.stop();
    throw error;
  });
  const ask = async () => Number(await text(connect(socket)));
  return {
    ...timed,
    async peakMb(call) {
      await send(watched, call, 0, 2);
      await ask();
      let bytes = 0;
      await send(watched, call, 0, 1).finally(async () => {
        bytes = await ask();
      });
      return bytes / 2 ** 20;
    },
    stop: () => timed.stop().then(watched.stop),
  };
}

export const send = (server: Running, call: Call, ms: number, connections = CONNECTIONS) =>
  drive(server, { name: call.path, ...call, connections }, ms);

/** The two sizes take turns, so that a noisy moment falls on both. */
export function servedRow({ name, unit, size, call }: Feature, serverFor: (size: number) => Promise<Probed>): Row {
  return {
    name,
    sizes: `${size} → ${size * 10} ${unit}`,
    async measure() {
      const entries = [];
      for (const each of [size, size * 10])
        entries.push({ server: await serverFor(each), work: call(each), samples: [] as Sample[] });
      for (const { server, work } of entries) await send(server, work, WARM_UP_MS);
      for (let round = 0; round < ROUNDS; round++)
        for (const { server, work, samples } of entries) samples.push(await send(server, work, ROUND_MS));
      const costs: Cost[] = [];
      for (const { server, work, samples } of entries)
        costs.push({
          cpuMs: medianOf(samples).cpuMs,
          memoryMb: await server.peakMb(work),
          jsonMs: jsonMs(work.payload ?? work.body),
        });
      return costs;
    },
  };
}
