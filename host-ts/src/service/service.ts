import { dirname } from 'node:path';
import { assembleGateway, type OpenGateway, type OpenOptions, readConfig } from '../config/open.ts';
import type { Config } from '../config/schema.ts';
import { eventMonitors } from '../events/monitors.ts';
import type { EventRecord } from '../events/types.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { Limiter } from '../limits/limiter.ts';
import type { Endpoint } from '../server/endpoint.ts';
import { ENDPOINTS } from '../server/endpoints/index.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/types.ts';
import { telemetryMonitors } from '../telemetry/monitors.ts';
import { systemClock } from '../time/clock.ts';
import type { Monitor } from './monitor.ts';

export interface ServiceOptions extends OpenOptions {
  /** Where the log goes. Without it nothing is logged. */
  output?: NodeJS.WritableStream;
}

/** A gateway in service, with all that outlives a version of its configuration. */
export class Service {
  gateway: Gateway;
  config: Config;
  readonly replay: boolean;
  readonly store: Store | undefined;
  readonly limiter: Limiter;
  readonly monitors: Monitor[];
  readonly endpoints: Endpoint[] = [...ENDPOINTS];
  private readonly opened: OpenGateway;

  private constructor(opened: OpenGateway, store: Store | undefined, monitors: Monitor[]) {
    this.opened = opened;
    this.gateway = opened.gateway;
    this.config = opened.config;
    this.replay = opened.replay;
    this.store = store;
    this.limiter = new Limiter(store);
    this.monitors = monitors;
  }

  static async open(options: ServiceOptions): Promise<Service> {
    const { env = process.env, output, runtime: overrides } = options;
    const read = await readConfig(options);
    const { config } = read.parsed;
    const monitors: Monitor[] = [];
    const emit = (event: EventRecord) => {
      overrides?.emit?.(event);
      for (const monitor of monitors) monitor.onEvent?.(event);
    };
    const { clock = systemClock, wallClock = Date.now } = overrides ?? {};
    const directory = typeof options.config === 'string' ? dirname(options.config) : undefined;
    const store = await openStore(config, { clock, wallClock, emit, env, directory });
    const runtime = { ...(store && { breakers: store.breakers }), ...overrides, emit };
    const opened = await assembleGateway(read, { ...options, runtime }).catch(async (error) => {
      await store?.close();
      throw error;
    });
    const service = new Service(opened, store, monitors);
    const context = { config, env, service, output };
    try {
      monitors.push(...(await eventMonitors(context)));
      monitors.push(...(await telemetryMonitors(context)));
    } catch (error) {
      await service.close();
      throw error;
    }
    service.endpoints.push(...monitors.flatMap(({ endpoints }) => endpoints ?? []));
    return service;
  }

  async close(): Promise<void> {
    await this.opened.close();
    await this.store?.close();
    await Promise.all(this.monitors.map((monitor) => monitor.close?.()));
  }
}
