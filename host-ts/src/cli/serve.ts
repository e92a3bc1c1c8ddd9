import type { OpenOptions } from '../config/open.ts';
import { startServer } from '../server/server.ts';
import { Service } from '../service/service.ts';
import { REPLAY_NOTICE } from './report.ts';

export async function serve(options: OpenOptions & { host?: string; port?: number }): Promise<void> {
  const service = await Service.open({ ...options, output: process.stdout });
  const { config, replay } = service;
  try {
    const server = await startServer(service, { host: options.host ?? config.host, port: options.port ?? config.port });
    if (replay) console.error(REPLAY_NOTICE);
    // Before the announcement, since a supervisor may signal as soon as it reads it.
    const stopped = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
    console.log(`flowir is listening on ${server.url}`);
    await stopped;
    await server.drain();
  } finally {
    await service.close();
  }
}
