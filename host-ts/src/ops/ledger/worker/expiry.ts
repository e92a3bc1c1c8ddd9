import { DAY_MS, dayName, endOfDay, startOfDay } from '../../../base/time/calendar.ts';
import { SESSION_DAYS } from '../rows.ts';
import type { Sql } from './database.ts';
import { slices } from './slices.ts';

/** Deletes single requests and events from before a time. Daily totals, monthly spend, keys and their audit stay. */
export async function expire(sql: Sql, before: number, now: number): Promise<void> {
  // First, so that no reader trusts a day that is half gone.
  await sql.run("UPDATE flowir_state SET value = ? WHERE name = 'expired_before' AND value < ?", [before, before]);
  const expiring = [
    ['flowir_events', before, "type NOT LIKE 'key.%'"],
    ['flowir_attempts', before, 'TRUE'],
    [SESSION_DAYS.table, endOfDay(before), 'TRUE'],
  ] as const;
  for (const [table, until, test] of expiring) {
    for await (const span of slices(sql, table, [0, until]))
      await sql.run(`DELETE FROM ${table} WHERE at >= ? AND at < ? AND ${test}`, span);
  }
  // A document's time of use is renewed once a day.
  await sql.run('DELETE FROM flowir_documents WHERE used < ?', [startOfDay(before)]);
  await sql.run('DELETE FROM flowir_spend WHERE length(span) > 7 AND span < ?', [dayName(before - DAY_MS)]);
  await sql.run('DELETE FROM flowir_notices WHERE until < ?', [now - DAY_MS]);
}

/** For a ledger in memory, which is bounded by a number of events and not by their age. */
export async function keepLatest(sql: Sql, events: number, now: number): Promise<void> {
  const [edge] = await sql.all<{ at: number }>('SELECT at FROM flowir_events ORDER BY at DESC LIMIT 1 OFFSET ?', [
    events,
  ]);
  if (edge) await expire(sql, edge.at, now);
}
