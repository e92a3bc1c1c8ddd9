import type { Monitor, MonitorContext } from '../service/monitor.ts';
import { eventLog } from './log.ts';

export async function eventMonitors({ output }: MonitorContext): Promise<Monitor[]> {
  return output ? [{ onEvent: eventLog() }] : [];
}
