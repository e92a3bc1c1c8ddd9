import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SourceError } from '../config/source-error.ts';
import type { Service } from '../service/service.ts';
import { isLoopback } from './access.ts';
import { dispatch } from './dispatch.ts';

// Longer than the 60 s of common load balancers, so that they close an idle connection before we do.
const KEEP_ALIVE_MS = 75_000;

export interface RunningServer {
  url: string;
  /** Takes no new requests and waits for those in flight. */
  drain(): Promise<void>;
}

export async function startServer(
  service: Service,
  { host, port }: { host: string; port: number },
): Promise<RunningServer> {
  if (service.gateway.settings.callers.size === 0 && !isLoopback(host)) {
    throw new SourceError([
      `cannot listen on ${host} with no keys: anyone could spend your provider keys; add "keys" to the configuration`,
    ]);
  }
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    void dispatch(service, request, response);
  });
  await once(server.listen({ host, port, backlog: 4096 }), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new SourceError([
      `cannot listen on ${host} port ${port}: ${error.code === 'EADDRINUSE' ? 'it is in use' : error.message}`,
    ]);
  });
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async drain() {
      // Closing ends only the connections that are idle at that moment.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await once(server.close(), 'close');
      clearInterval(sweep);
    },
  };
}
