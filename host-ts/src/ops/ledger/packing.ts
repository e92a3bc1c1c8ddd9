/**
 * Rows wait for their batch as bytes. As values they would outlive the young generation, and collecting them would cost a busy
 * gateway more than storing them does.
 */

import { deserialize, serialize } from 'node:v8';
import type { Batch, Cell } from './rows.ts';

export type Rows = Pick<Batch, 'events' | 'attempts'>;
export type PackedBatch = Omit<Batch, keyof Rows> & { packs: Buffer[]; eventCount: number };

export const emptyPackedBatch = (): PackedBatch => ({ packs: [], eventCount: 0, documents: [], spend: [], bytes: 0 });

export const pack: (rows: Rows) => Buffer = serialize;

export function unpack({ packs, documents, spend, bytes }: PackedBatch): Batch {
  const parts: Rows[] = packs.map((each) => deserialize(each));
  const joined = (table: keyof Rows) => ([] as Cell[]).concat(...parts.map((part) => part[table]));
  return { events: joined('events'), attempts: joined('attempts'), documents, spend, bytes };
}
