import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export const CONTEXT_TOKENS = 4096;

/** Starts `llama-server` on a free loopback port, and waits until its model is loaded. */
export async function startLlamaServer(model) {
  const options = { model, host: '127.0.0.1', port: 0, 'ctx-size': CONTEXT_TOKENS, parallel: 1, threads: 1, temp: 0 };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = spawn('llama-server', [...args, '--metrics'], { stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  const stop = () => {
    child.kill('SIGKILL');
    return closed;
  };
  process.once('exit', stop);

  const log = [];
  for await (const line of createInterface({ input: child.stderr })) {
    log.push(line);
    const url = line.match(/listening on (http\S+)/)?.[1];
    if (!url) continue;
    setImmediate(() => child.stderr.resume());
    return { url, stop, tokensGenerated: () => tokensGenerated(url) };
  }
  throw new Error(`llama-server ended early:\n${log.join('\n')}`);
}

/** The server's own running count, which does not pass through the gateway. */
async function tokensGenerated(url) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(metrics.match(/^llamacpp:tokens_predicted_total (\S+)/m)[1]);
}
