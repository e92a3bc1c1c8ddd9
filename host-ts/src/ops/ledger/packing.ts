/**
 * Rows wait for their batch as bytes, in both threads. As values they would outlive the young generation, and collecting them
 * would cost a busy gateway more than storing them does.
 */

import { deserialize, serialize } from 'node:v8';
import type { Cell, Rows } from './rows.ts';

export const EVENTS_PER_PACK = 64;

export const pack: (rows: Rows) => Buffer = serialize;

export function unpack(packs: readonly Buffer[]): Rows {
  const parts: Rows[] = packs.map((each) => deserialize(each));
  const joined = (table: keyof Rows) => ([] as Cell[]).concat(...parts.map((part) => part[table]));
  return { events: joined('events'), attempts: joined('attempts') };
}
