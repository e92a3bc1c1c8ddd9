import type { Monitor, MonitorContext } from '../service/monitor.ts';

export async function telemetryMonitors(_context: MonitorContext): Promise<Monitor[]> {
  return [];
}
