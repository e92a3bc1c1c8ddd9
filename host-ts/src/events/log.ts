import { pino } from 'pino';
import { Json } from '../json/json.ts';
import type { EventRecord } from './types.ts';

const LEVELS = { debug: 'debug', info: 'info', warning: 'warn', error: 'error' } as const;

/** Writes each event as a line of JSON on standard output. */
export function eventLog(): (event: EventRecord) => void {
  const log = pino({ base: undefined });
  return ({ severity, ...event }) =>
    log[LEVELS[severity]](
      Object.fromEntries(
        Object.entries(event).map(([key, value]) => [key, value instanceof Json ? value.decode() : value]),
      ),
    );
}
