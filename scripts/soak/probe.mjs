/** Loaded into a replica ahead of the CLI. It leaves its id, its memory on SIGUSR2, and its exit code in its folder. */
import { renameSync, writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

function tell(name, value) {
  writeFileSync('telling', JSON.stringify(value));
  renameSync('telling', name);
}

if (isMainThread) {
  tell('pid', process.pid);
  process.on('exit', (code) => tell('exit', code));
  process.on('SIGUSR2', () => {
    // Buffers are freed a collection later than their owners.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    tell('memory', (heapUsed + external) / 2 ** 20);
  });
}
