import { fitsType, rankOf } from '../../events/facets.ts';
import type { Filter } from '../../events/filter.ts';
import { label } from '../rows.ts';
import type { EventKey, FoundEvent } from '../types.ts';
import type { Sql } from './database.ts';
import { among, type Condition, condition, END_OF_TIME, joined, type Span, slices, within } from './slices.ts';

const FREQUENT = ['request', 'pipeline.trace'];
const NAMED = ['request_id', 'org_id', 'team_id', 'session', 'route', 'error'] as const;

const typeTest = (pattern: string) =>
  pattern.endsWith('*')
    ? condition(`substr(type, 1, ${pattern.length - 1}) = ?`, pattern.slice(0, -1))
    : condition('type = ?', pattern);

const statusTest = (pattern: string) =>
  condition('status BETWEEN ? AND ?', Number(pattern.replace('xx', '00')), Number(pattern.replace('xx', '99')));

/** The SQL for what `matches` asks of an event in memory, apart from the times. */
function testsOf(filter: Filter): Condition[] {
  const { type, severity, status, user } = filter;
  const byUser = (column: string) => among(column, user?.map(label) ?? []);
  return [
    type && joined('OR', type.map(label).map(typeTest)),
    severity && condition('severity >= ?', rankOf(severity)),
    status && joined('OR', status.map(statusTest)),
    user && joined('OR', ['user_id', 'token_id', 'account'].map(byUser)),
    ...NAMED.map((name) => filter[name] && among(name, filter[name].map(label))),
  ].filter((test) => test !== undefined);
}

/** Events that are few have indexes of their own, which a query must name the condition of. */
function indexedBy({ severity, type }: Filter): Condition[] {
  if (type && !FREQUENT.some((frequent) => type.some((pattern) => fitsType(pattern, frequent))))
    return [condition(`type NOT IN ('${FREQUENT.join("', '")}')`)];
  return severity && rankOf(severity) > 1 ? [condition('severity > 1')] : [];
}

/** Newest first, from below `before`. */
export async function findEvents(sql: Sql, filter: Filter, limit: number, before?: EventKey): Promise<FoundEvent[]> {
  const { since = 0, until = END_OF_TIME, request_id: requests } = filter;
  const indexed = indexedBy(filter);
  const tests = [
    ...indexed,
    ...testsOf(filter),
    ...(before ? [condition('(at, writer, seq) < (?, ?, ?)', ...before)] : []),
  ];
  const span: Span = [since, before ? Math.min(until, before[0] + 1) : until];
  const found: FoundEvent[] = [];
  // With `+`, the time is no reason to pass over the index of requests.
  const [spans, at] = requests
    ? [[span], '+at']
    : [slices(sql, 'flowir_events', span, { indexed, newestFirst: true }), 'at'];
  for await (const slice of spans) {
    const { text, params } = joined('AND', [within(slice, at), ...tests]);
    const rows = await sql.all<{ at: number; writer: number; seq: number; line: string }>(
      `SELECT at, writer, seq, line FROM flowir_events WHERE ${text} ORDER BY ${at} DESC, writer DESC, seq DESC LIMIT ?`,
      [...params, limit - found.length],
    );
    for (const { at, writer, seq, line } of rows) found.push({ key: [at, writer, seq], line });
    if (found.length === limit) break;
  }
  return found;
}
