/** Preloaded into a command and its children. Each notes its ID, CPU milliseconds and peak resident MB. */
import { appendFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

function note() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const usage = [process.pid, (userCPUTime + systemCPUTime) / 1000, maxRSS / 1024];
  appendFileSync(process.env.BENCH_USAGE_FILE, `${usage.join(' ')}\n`);
}

if (isMainThread) {
  process.on('exit', note);
  // A conformance driver is killed, and so never exits by itself.
  setInterval(note, 5).unref();
}
