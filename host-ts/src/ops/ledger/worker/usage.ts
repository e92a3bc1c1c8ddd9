import { DAY_MS, dayName, endOfDay, startOfDay } from '../../../base/time/calendar.ts';
import { type Cell, DAILY_TABLES, label, SESSION_DAYS, SHOWN_MEASURES } from '../rows.ts';
import type { Dimension, UsageQuery, UsageRow } from '../types.ts';
import { type Sql, stateOf, Unanswerable } from './database.ts';
import { among, condition, END_OF_TIME, joined, type Span, slices, within } from './slices.ts';

export const MAX_USAGE_ROWS = 50_000;
const ATTEMPTS = 'flowir_attempts';

interface Source {
  table: string;
  span: Span;
  /** Whether it is read in place of attempts that have expired, so that every session is absent. */
  lacksSessions?: boolean;
}

/** A few sessions are found by the index of attempts, which leaves out those that have none. */
const namedSessions = ({ filters: { session } }: UsageQuery) => (session?.includes('') ? undefined : session);

/** Whole days are read from the smallest table of sums that has the labels, and only the rest from single attempts. */
async function sourcesOf(sql: Sql, query: UsageQuery, used: Dimension[]) {
  let { since = 0, until = END_OF_TIME } = query;
  const expiredBefore = await stateOf(sql, 'expired_before');
  // "Until now" is as good as "until the end of today".
  const later = await sql.all(`SELECT at FROM ${ATTEMPTS} WHERE at >= ? AND at < ? LIMIT 1`, [until, endOfDay(until)]);
  if (later.length === 0 && until >= expiredBefore && since < until) until = endOfDay(until);
  const lacksSessions = used.includes('session');
  const needed = used.filter((name) => name !== 'day' && name !== 'session');
  const { table } = DAILY_TABLES.find(({ labels }) => needed.every((name) => labels.includes(name))) ?? DAILY_TABLES[1];
  const first = endOfDay(since);
  const last = startOfDay(until);
  const firstOfSessions = lacksSessions ? Math.max(first, Math.min(last, endOfDay(expiredBefore))) : last;
  const sources: Source[] =
    first < last
      ? [
          { table: ATTEMPTS, span: [since, first] },
          { table, span: [first, firstOfSessions], lacksSessions },
          { table: namedSessions(query) ? ATTEMPTS : SESSION_DAYS.table, span: [firstOfSessions, last] },
          { table: ATTEMPTS, span: [last, until] },
        ]
      : [{ table: ATTEMPTS, span: [since, until] }];
  const read = sources.filter(({ span: [from, to] }) => from < to);
  const expired = read.find(({ table, span: [from] }) => table === ATTEMPTS && from < expiredBefore);
  if (!expired) return read;
  const problem = `only daily totals are kept from before ${new Date(expiredBefore).toISOString()}, so give a date`;
  throw new Unanswerable(expired.span[0] === since && since % DAY_MS !== 0 ? 'since' : 'until', problem);
}

function requestsColumn(used: Dimension[]): string {
  if (used.includes('family')) {
    // A provider has one model in a family.
    if (used.includes('provider')) return 'provider_family_requests';
    return used.includes('model') ? 'model_family_requests' : 'family_requests';
  }
  if (used.includes('provider')) return used.includes('model') ? 'offer_requests' : 'provider_requests';
  return used.includes('model') ? 'model_requests' : 'requests';
}

export async function readUsage(sql: Sql, query: UsageQuery): Promise<UsageRow[]> {
  const { groupBy } = query;
  const filters = Object.entries(query.filters) as [Dimension, string[]][];
  const used = [...groupBy, ...filters.map(([name]) => name)];
  const sums = SHOWN_MEASURES.map((name) => `SUM(${name === 'requests' ? requestsColumn(used) : name}) AS ${name}`);
  const groups = new Map<string, Record<string, Cell>>();

  for (const { table, span, lacksSessions } of await sourcesOf(sql, query, used)) {
    const column = (name: Dimension) =>
      name === 'day' ? `at - at % ${DAY_MS}` : name === 'session' && lacksSessions ? "CAST('' AS TEXT)" : name;
    const tests = filters.map(([name, values]) =>
      among(column(name), values.map<Cell>(name === 'day' ? Date.parse : label)),
    );
    const sessions = table === ATTEMPTS ? namedSessions(query) : undefined;
    const indexed = sessions ? [condition("session <> ''"), among('session', sessions.map(label))] : [];
    const selected = [...groupBy.map((name) => `${column(name)} AS ${name}`), ...sums];
    const grouping = groupBy.length > 0 ? `GROUP BY ${groupBy.map((_, index) => index + 1)}` : '';
    for await (const slice of slices(sql, table, span, { indexed })) {
      const { text, params } = joined('AND', [within(slice), ...indexed, ...tests]);
      const rows = await sql.all<Record<string, Cell>>(
        `SELECT ${selected} FROM ${table} WHERE ${text} ${grouping}`,
        params,
      );
      for (const row of rows) {
        const name = groupBy.map((dimension) => row[dimension]).join('\0');
        const sum = groups.get(name);
        if (!sum) groups.set(name, row);
        else for (const measure of SHOWN_MEASURES) sum[measure] = Number(sum[measure]) + Number(row[measure]);
      }
      if (groups.size > MAX_USAGE_ROWS)
        throw new Unanswerable('group_by', `it gives more than ${MAX_USAGE_ROWS} rows; add a filter or take less time`);
    }
  }
  if (groupBy.length === 0 && groups.size === 0) groups.set('', {});
  return [...groups.values()].map((row) => shown(row, groupBy)).sort(byGroups(groupBy));
}

function shown(row: Record<string, Cell>, groupBy: Dimension[]): UsageRow {
  const result: Record<string, Cell> = {};
  for (const name of groupBy) result[name] = name === 'day' ? dayName(Number(row.day)) : row[name] || null;
  // Adding binary fractions leaves noise.
  for (const name of SHOWN_MEASURES)
    result[name] = Number(Number(row[name] ?? 0).toPrecision(name.endsWith('usd') ? 12 : 16));
  return result as UsageRow;
}

const byGroups = (groupBy: Dimension[]) => (a: UsageRow, b: UsageRow) => {
  const name = groupBy.find((each) => a[each] !== b[each]);
  return name ? ((a[name] ?? '') < (b[name] ?? '') ? -1 : 1) : 0;
};
