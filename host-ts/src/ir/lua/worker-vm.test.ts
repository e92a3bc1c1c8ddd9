import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { afterEach, expect, test } from 'vitest';
import { AdmissionBusy, WorkerVm } from './worker-vm.ts';

const ECHO = `
  import { parentPort } from 'node:worker_threads';
  parentPort.on('message', (line) => {
    const text = Buffer.from(line).toString();
    if (text === 'exit') process.exit(3);
    if (text === 'throw') throw new Error('trap');
    while (text === 'spin');
    parentPort.postMessage(line);
  });`;

let worker: WorkerVm;
let started: Worker[];
const startEcho = (timeLimitMs = 30_000) => {
  started = [];
  worker = new WorkerVm('wasmoon', timeLimitMs, () => {
    started.push(new Worker(new URL(`data:text/javascript,${encodeURIComponent(ECHO)}`)));
    return started.at(-1);
  });
};
const send = (text, caller = '') => worker.handle(Buffer.from(text), caller).then(String);
afterEach(() => worker?.close());

test.each([
  ['exit', 'exited with code 3'],
  ['throw', 'trap'],
])('after %s, only that request fails and a new worker takes the queue', async (text, message) => {
  startEcho();
  const [failed, next] = [send(text), send('next')];
  await expect(failed).rejects.toThrow(message);
  expect(await next).toBe('next');
});

test('a job past the time limit fails, and a new worker takes the queue', async () => {
  startEcho(2000);
  const [stuck, next] = [send('spin'), send('next')];
  await expect(stuck).rejects.toThrow('too costly to admit');
  expect(await next).toBe('next');
});

test('a flooding caller is turned away and does not delay another', async () => {
  startEcho();
  const served = [];
  const flood = Array.from({ length: 1100 }, () => send('flood', 'a').then((text) => served.push(text)));
  const polite = send('polite', 'b').then((text) => served.push(text));
  const results = await Promise.allSettled([polite, ...flood]);
  expect(results.at(-1).reason).toBeInstanceOf(AdmissionBusy);
  expect(served.indexOf('polite')).toBe(1);
});

test('a thread is ended once it has nothing to do after a long line, and kept after short ones', async () => {
  startEcho();
  for (const text of ['a', 'b']) await send(text);
  await Promise.all([send('a'.repeat(200_000)), send('c')]);
  expect(started).toHaveLength(1);
  await once(started[0], 'exit');
  for (const text of ['d', 'e']) expect(await send(text)).toBe(text);
  expect(started).toHaveLength(2);
});

test('closing fails what is running and what is waiting', async () => {
  startEcho();
  const results = Promise.allSettled([send('a'), send('b')]);
  await worker.close();
  expect((await results).map(({ reason }) => reason.message)).toEqual(['The core is closed', 'The core is closed']);
});

test('the process waits for a busy worker and exits past an idle one', () => {
  const script = `
    import { WorkerVm } from '${new URL('./worker-vm.ts', import.meta.url)}';
    const worker = new WorkerVm('wasmoon', 60_000);
    for (const _ of [1, 2]) console.log(JSON.parse(await worker.handle(Buffer.from('{"op":"hello"}'), '')).protocol);`;
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];
  expect(execFileSync(process.execPath, flags, { encoding: 'utf8', timeout: 30_000 })).toBe('1\n1\n');
});
