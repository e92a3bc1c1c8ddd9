/** What is told of a request or an event, and what is left out. */

import { stringText, toJson } from '../../base/json/write.ts';
import type { EventRecord } from '../../gateway/runtime.ts';
import { lastCallOf } from '../../gateway/trace/flow-trace.ts';
import type { Severity } from '../../ir/routing-nodes.ts';
import type { FinishedRequest } from '../monitor.ts';
import { endpointName, isRoutine } from '../monitor.ts';
import { Course } from './course.ts';
import type { Entry } from './types.ts';

const MAX_VALUE_BYTES = 4096;
const MAX_EVENT_LENGTH = 32 * 1024;
const CUT_VALUE_BYTES = 64;
const MAX_LABEL_LENGTH = 256;
const CALLERS_OWN = ['node_id', 'label', 'message'];

let stamp = { ms: Number.NaN, text: '' };

/** Formatting a date costs about as much as the rest of a line. */
function timeText(ms: number): string {
  if (ms !== stamp.ms) stamp = { ms, text: new Date(ms).toISOString() };
  return stamp.text;
}

function severityOf(request: FinishedRequest, { failed, fallbacks }: Course): Severity {
  if (request.status >= 400) return request.status >= 500 ? 'error' : 'warning';
  if (failed || fallbacks) return 'warning';
  return isRoutine(request) ? 'debug' : 'info';
}

/** A failure's message may quote the prompt, and a path may hold anything, so neither is told. */
export function requestFacets(request: FinishedRequest, now: number) {
  const { job, endpoint, status, failure, startedAt, finishedAt } = request;
  const { bill, innermost, caller, client } = job;
  const call = lastCallOf(innermost);
  const course = new Course(job);
  // A node that fell back has the last call, though its offer did not answer.
  const offer = !failure && call?.attempts.at(-1)?.failure ? course.answered : call?.offer;
  return {
    time: timeText(now),
    type: 'request',
    severity: severityOf(request, course),
    request_id: client.requestId,
    endpoint: endpointName(endpoint),
    account: caller.account,
    user_id: caller.user_id,
    org_id: caller.org_id,
    team_id: caller.team_id,
    token_id: caller.token_id,
    session: job.session,
    status,
    error: failure?.code,
    provider_status: failure?.details.providerStatus,
    node_id: failure?.details.node && structuredClone(failure.details.node.slice(0, MAX_LABEL_LENGTH)),
    route: innermost.flow?.name,
    flow: innermost.flow?.program.fingerprint,
    provider: offer?.candidate.provider_id,
    model: offer?.target.model,
    attempts: course.attempts || call?.attempts.length,
    failed_attempts: course.failed,
    fallbacks: course.fallbacks,
    cache: call?.cache,
    stream: client.stream || undefined,
    tokens_in: bill.usage?.input,
    tokens_out: bill.usage?.output,
    cost_usd: bill.cost,
    known_cost_usd: bill.hasUnknown ? bill.known : undefined,
    estimated_cost_usd: bill.estimated,
    duration_ms: Math.round(finishedAt - startedAt),
  };
}

export type RequestFacets = ReturnType<typeof requestFacets>;

export function requestEntry(facets: RequestFacets, now: number): Entry {
  const isCallersLabel = facets.node_id !== undefined && facets.route === undefined;
  const storedLine = isCallersLabel
    ? JSON.stringify({ ...facets, node_id: undefined, withheld: ['node_id'] })
    : undefined;
  return { at: now, facets, line: JSON.stringify(facets), storedLine };
}

/** A stack without its error's message, which may quote what the code was reading. */
function framesOf(stack: string): string {
  return [/^\w*/.exec(stack)?.[0], ...(stack.match(/^ {4}at .*/gm) ?? [])].join('\n');
}

/** As JSON text, cut to a string of about `limit` bytes if it is longer. */
function boundedText(value: unknown, limit: number): { text: string; isCut: boolean } {
  // No character takes more than six bytes in JSON.
  if (typeof value === 'string' && value.length * 6 < limit) return { text: stringText(value), isCut: false };
  const { bytes, start, size } = toJson(value);
  const text = bytes.toString('utf8', start, start + Math.min(size, limit));
  // A span keeps its writer's line breaks, which in JSON can stand only between tokens.
  return size > limit
    ? { text: JSON.stringify(`${text}…`), isCut: true }
    : { text: text.replace(/[\r\n]/g, ''), isCut: false };
}

/** A traced value may be a prompt or a reply. In a flow that a caller sent, so may every name and message. */
function withheldName({ route, node_id }: EventRecord, key: string): string | undefined {
  const isValue = key.startsWith('port.');
  if (route !== undefined || node_id === undefined) return isValue ? key : undefined;
  return isValue ? 'port.*' : CALLERS_OWN.includes(key) ? key : undefined;
}

export function eventEntry(event: EventRecord, now: number): Entry {
  const time = timeText(now);
  const truncated: string[] = [];
  const withheld = new Set<string>();
  let line = `{"time":"${time}"`;
  let stored = line;
  for (const key in event) {
    const given = event[key];
    if (given === undefined || key === 'time') continue;
    const limit = line.length < MAX_EVENT_LENGTH ? MAX_VALUE_BYTES : CUT_VALUE_BYTES;
    const { text, isCut } = boundedText(key === 'stack' ? framesOf(String(given)) : given, limit);
    if (isCut) truncated.push(key);
    const member = `,${stringText(key)}:${text}`;
    const name = withheldName(event, key);
    line += member;
    if (name === undefined) stored += member;
    else withheld.add(name);
  }
  line += truncated.length > 0 ? `,"truncated":${JSON.stringify(truncated)}}` : '}';
  const { type, severity, request_id, account, org_id, team_id, token_id, session, route, status, error } = event;
  const user = event.user_id;
  // A caller may choose this one, and a slice of a string would keep the whole of it alive.
  const user_id =
    typeof user === 'string' && user.length >= MAX_LABEL_LENGTH
      ? structuredClone(user.slice(0, MAX_LABEL_LENGTH))
      : user;
  return {
    at: now,
    facets: {
      time,
      type,
      severity,
      request_id,
      account,
      org_id,
      team_id,
      user_id,
      token_id,
      session,
      route,
      status,
      error,
    } as Entry['facets'],
    line,
    storedLine: withheld.size > 0 ? `${stored},"withheld":${JSON.stringify([...withheld])}}` : undefined,
  };
}
