import * as z from 'zod';
import { section } from '../../base/source/section.ts';
import { instant } from '../../base/time/instant.ts';
import type { Severity } from '../../ir/routing-nodes.ts';
import { fitsType, rankOf, SEVERITIES } from './facets.ts';
import type { Facets } from './types.ts';

export const severitySchema = z.enum(SEVERITIES);

export const isAtLeast = (severity: Severity, least: Severity) => rankOf(severity) >= rankOf(least);

export const anyOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(item).min(1)).optional();

const names = anyOf(z.string().min(1));
const status = z.coerce.string().regex(/^[1-5](\d\d|xx)$/, 'must be a status such as 429, or a class such as 5xx');
const time = instant.optional();

/** Read from an alert's `match` and from the query of `/x/events` alike. */
export const filterSchema = section({
  type: names,
  severity: severitySchema.optional(),
  request_id: names,
  user: names,
  org_id: names,
  team_id: names,
  session: names,
  route: names,
  status: anyOf(status),
  error: names,
  since: time,
  until: time,
});

export type Filter = z.output<typeof filterSchema>;

const isAmong = (wanted: string[] | undefined, value: unknown) => !wanted || wanted.includes(value as string);

const fitsStatus = (pattern: string, status: unknown) => String(status).startsWith(pattern.replace('xx', ''));

export function matches(filter: Filter, event: Facets): boolean {
  const { type, severity, user, status, since, until } = filter;
  return (
    (!type || type.some((pattern) => fitsType(pattern, event.type))) &&
    (!severity || isAtLeast(event.severity, severity)) &&
    (!status || status.some((pattern) => fitsStatus(pattern, event.status))) &&
    (isAmong(user, event.user_id) || isAmong(user, event.token_id) || isAmong(user, event.account)) &&
    isAmong(filter.request_id, event.request_id) &&
    isAmong(filter.org_id, event.org_id) &&
    isAmong(filter.team_id, event.team_id) &&
    isAmong(filter.session, event.session) &&
    isAmong(filter.route, event.route) &&
    isAmong(filter.error, event.error) &&
    (since === undefined || Date.parse(event.time) >= since) &&
    (until === undefined || Date.parse(event.time) < until)
  );
}
