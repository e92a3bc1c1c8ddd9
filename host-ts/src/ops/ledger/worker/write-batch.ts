import { shareOf } from '../../../base/share-of.ts';
import { DAY_MS, startOfDay } from '../../../base/time/calendar.ts';
import type { Tally } from '../../store/spend.ts';
import { EVENTS_PER_PACK, unpack } from '../packing.ts';
import {
  ATTEMPT_COLUMNS,
  type Batch,
  type Cell,
  DAILY_TABLES,
  DOCUMENT_COLUMNS,
  EVENT_COLUMNS,
  LABELS,
  MEASURES,
  SESSION_DAYS,
} from '../rows.ts';
import { type Database, nextRevision, type Sql } from './database.ts';
import { Insert } from './insert.ts';

const EVENTS = new Insert('flowir_events', EVENT_COLUMNS);
const ATTEMPTS = new Insert('flowir_attempts', ATTEMPT_COLUMNS);
const DOCUMENTS = new Insert(
  'flowir_documents',
  DOCUMENT_COLUMNS,
  '(version) DO UPDATE SET used = excluded.used WHERE excluded.used > flowir_documents.used',
);
const SPEND = new Insert(
  'flowir_spend',
  ['span', 'account', 'writer', 'usd', 'revision'],
  '(span, account, writer) DO UPDATE SET usd = excluded.usd, revision = excluded.revision WHERE excluded.usd > flowir_spend.usd',
);
/** The larger first, since each is summed from the one before. */
const DAYS = [...DAILY_TABLES, SESSION_DAYS].toReversed().map(({ table, labels }) => {
  const sums = MEASURES.map((name) => `${name} = ${table}.${name} + excluded.${name}`);
  const insert = new Insert(table, ['at', ...labels, ...MEASURES], `(at, ${labels}) DO UPDATE SET ${sums}`);
  return { labels: labels.length, insert };
});

/** Rows of a time, some labels, the measures and perhaps more. */
interface Table {
  cells: Cell[];
  width: number;
  labels: number;
}

/** Sums them by day and by their first `labels` labels. */
function sumByDay({ cells, width, labels: given }: Table, labels: number): Table {
  const sums: Cell[] = [];
  const places = new Map<string, number>();
  let place = -1;
  for (let row = 0; row < cells.length; row += width) {
    const day = startOfDay(cells[row] as number);
    // Most rows have the labels of the one before, and comparing is cheaper than looking up.
    let isSame = sums[place] === day;
    for (let at = 1; isSame && at <= labels; at++) isSame = sums[place + at] === cells[row + at];
    if (!isSame) {
      const group = [day, ...cells.slice(row + 1, row + 1 + labels)];
      const name = group.join('\0');
      place = places.get(name) ?? sums.length;
      places.set(name, place);
      if (place === sums.length) sums.push(...group, ...MEASURES.map(() => 0));
    }
    for (let at = 1; at <= MEASURES.length; at++)
      (sums[place + labels + at] as number) += cells[row + given + at] as number;
  }
  return { cells: sums, width: 1 + labels + MEASURES.length, labels };
}

/** Gives each sum by session its own moment of its day, the same in every batch. */
function spreadSessions({ cells, width, labels }: Table): void {
  for (let row = 0; row < cells.length; row += width) {
    const session = cells[row + labels] as string;
    if (session) (cells[row] as number) += Math.floor(shareOf(session) * DAY_MS);
  }
}

/** Gives their sums by day and by every label. */
async function insertAttempts(sql: Sql, attempts: Cell[]): Promise<Cell[]> {
  await ATTEMPTS.run(sql, attempts);
  return sumByDay({ cells: attempts, width: ATTEMPT_COLUMNS.length, labels: LABELS.length }, LABELS.length).cells;
}

/** Gives the revision. Other replicas wait from there on, so the bulk is written first. */
async function addToDays(sql: Sql, sums: Cell[]): Promise<number> {
  const revision = await nextRevision(sql);
  let rows: Table = { cells: sums, width: 1 + LABELS.length + MEASURES.length, labels: LABELS.length };
  for (const { labels, insert } of DAYS) {
    rows = sumByDay(rows, labels);
    if (labels === LABELS.length) spreadSessions(rows);
    await insert.run(sql, rows.cells);
  }
  return revision;
}

export const addAttempts = async (sql: Sql, attempts: Cell[]) => addToDays(sql, await insertAttempts(sql, attempts));

export async function raiseSpend(sql: Sql, tallies: readonly Tally[], revision: number): Promise<void> {
  const cells = tallies.flatMap(({ span, account, writer, usd }) => [span, account, writer, usd, revision]);
  await SPEND.run(sql, cells);
}

/** Safe to repeat, as after a commit whose reply was lost: events that are there already show that all of it is. */
export function writeBatch(database: Database, { packs, eventCount, documents, spend }: Batch): Promise<void> {
  // As many as go into one statement.
  const step = Math.ceil(database.insertSize(eventCount) / EVENTS_PER_PACK);
  return database.transaction(async (sql) => {
    const sums: Cell[][] = [];
    for (let at = 0; eventCount > 0 && at < packs.length; at += step) {
      const { events, attempts } = unpack(packs.slice(at, at + step));
      if ((await EVENTS.run(sql, events)) === 0) return;
      sums.push(await insertAttempts(sql, attempts));
    }
    await raiseSpend(sql, spend, await addToDays(sql, sums.flat()));
    await DOCUMENTS.run(sql, documents);
  });
}
