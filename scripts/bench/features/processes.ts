/** Features that are timed in servers of their own, whose resident memory is theirs alone. */
import { flowOf } from '../admission.ts';
import { medianOf, type Sample } from '../load.ts';
import { type Running, startProcess } from '../process.ts';
import { flowir } from '../servers.ts';
import { SMALL_CHAT } from '../workloads.ts';
import { manyOffers } from './config.ts';
import { asks, chain, listOf, recordOf } from './inputs.ts';
import { type Cost, type Row, scaled } from './row.ts';
import { send } from './served.ts';

async function withServer(mock: string, config: object, cost: (server: Running) => Promise<Cost>): Promise<Cost> {
  const server = await startProcess(flowir(mock, config));
  return cost(server).finally(server.stop);
}

export const admissions = (mock: string): Row[] =>
  Object.entries({ wasmoon: 9, fengari: 3 }).map(([lua, rounds]) =>
    scaled(`uncached, on ${lua}`, 24, 'nodes', (nodes) =>
      withServer(mock, { lua }, async (server) => {
        const samples: Sample[] = [];
        for (let salt = 0; salt < rounds + 2; salt++) {
          const body = `{"flow_ir":${flowOf(nodes, salt)}}`;
          const expect = `step ${nodes - 2} of plan ${salt}`;
          samples.push(await send(server, { path: '/x/flow/normalize', body, expect }, 0, 1));
        }
        return { cpuMs: medianOf(samples.slice(2)).cpuMs, memoryMb: server.memoryMb() };
      }),
    ),
  );

export const serverStarts = (mock: string): Row[] =>
  [1, 200].map((size) =>
    scaled('server, to its first answer', size, 'offers', (count) =>
      withServer(mock, manyOffers(count), async (server) => {
        await send(server, { ...SMALL_CHAT, body: SMALL_CHAT.body.replace('small', `model-${count - 1}`) }, 0, 1);
        return { cpuMs: server.cpuMs(), memoryMb: server.memoryMb() };
      }),
    ),
  );

/** A small chat, in a gateway that has much more than it needs. */
export const crowdedChats = (mock: string): Row[] =>
  Object.entries({
    routes: (count: number) => ({ routes: recordOf(count, (at) => [`r${at}`, asks(1, at)]) }),
    'weighted offers of one family': (count: number) => ({
      offers: listOf(count, (at) => ({ provider: 'mock', family: 'small', model: `m${at}`, weight: 1 + (at % 5) })),
    }),
    'middlewares for other models': (count: number) => ({
      offers: [{ provider: 'mock', family: 'small' }, ...manyOffers(count).offers],
      middlewares: listOf(count, (at) => ({
        name: `m${at}`,
        pipeline: chain({ kind: 'model', passthrough: true }),
        models: [`model-${at}`],
      })),
    }),
  }).map(([name, config]) =>
    scaled(name, 30, 'of them', (count) =>
      withServer(mock, config(count), async (server) => {
        await send(server, SMALL_CHAT, 1500);
        return { cpuMs: (await send(server, SMALL_CHAT, 500)).cpuMs, memoryMb: server.memoryMb() };
      }),
    ),
  );
