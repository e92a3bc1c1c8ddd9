import { constants } from 'node:os';
import type { OpenOptions } from '../../app/config/open.ts';
import { startServer } from '../../app/http/server.ts';
import { Service } from '../../app/service/service.ts';
import { keepHeapSmall } from './small-heap.ts';

/** Resolves at the first SIGTERM or SIGINT. The second ends the process, even as a container's process 1. */
function stopSignal(): Promise<void> {
  let isStopping = false;
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals) => {
      if (isStopping) process.exit(128 + constants.signals[signal]);
      isStopping = true;
      resolve();
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

export async function serve(options: OpenOptions & { host?: string; port?: number }): Promise<void> {
  const service = await Service.open({ ...options, output: process.stdout });
  const { config, replay } = service;
  try {
    const server = await startServer(service, { host: options.host ?? config.host, port: options.port ?? config.port });
    if (replay) console.error(replay);
    service.watchFiles();
    // Before the announcement, since a supervisor may signal as soon as it reads it.
    process.on('SIGHUP', () => void service.reload());
    const stopped = stopSignal();
    console.log(`flowir is listening on ${server.url}`);
    // Only now, since changing a flag makes Node compile its own modules afresh.
    keepHeapSmall(service.monitors);
    await stopped;
    await server.drain();
  } finally {
    await service.close();
  }
  // Calls that the shutdown cut off are booked late, so only the exit can tell.
  process.once('exit', () => {
    if (!service.ledger.hasUnsavedSpend) return;
    console.error('flowir: some spend could not be saved; the event spend_unsaved in the log lists it');
    process.exitCode = 1;
  });
  // A reader of the log that has stalled would otherwise keep the process alive.
  if (process.stdout.writableLength > 0) process.exit();
}
