import { lastCallOf } from '../../gateway/trace/flow-trace.ts';
import type { Offer } from '../../upstream/offers/offer.ts';
import { hasFailed } from '../../upstream/router/call-trace.ts';
import type { Facets } from '../events/types.ts';
import type { FinishedRequest } from '../monitor.ts';
import type { Documents } from './documents.ts';
import { JobTrace, type PlacedAttempt } from './job-trace.ts';
import { type Cell, label } from './rows.ts';

/** What the ledger keeps of a request beside its event. It shares no memory with the request. */
export interface RequestRows {
  attempts: Cell[];
  trace: string | null;
}

const labelOf = (text: unknown) => (typeof text === 'string' ? label(text) : '');
const amount = (given: number | null | undefined) => (Number.isFinite(given) ? (given as number) : 0);

/** Whether it asked for a model's work, and not for something of the gateway's own. */
const isUsage = ({ endpoint, status }: FinishedRequest) =>
  endpoint?.method === 'POST' && !endpoint.name.startsWith('/x/') && status !== 401;

export function requestRows(request: FinishedRequest, facets: Facets, at: number, documents: Documents): RequestRows {
  const { job, status, startedAt } = request;
  const { attempts: placed, flows } = new JobTrace(job, startedAt, (flow) => documents.versionOf(flow, at));
  const attempts: Cell[] = [];
  const trace = flows.length > 0 ? JSON.stringify(flows) : null;
  if (placed.length === 0 && !isUsage(request)) return { attempts, trace };

  const { innermost, caller } = job;
  const [org, user, token] = [labelOf(caller.org_id), labelOf(caller.user_id), labelOf(caller.account)];
  const team = labelOf(caller.team_id);
  const [route, flow, session] = [
    labelOf(facets.route),
    innermost.flow?.program.identity ?? '',
    labelOf(facets.session),
  ];
  const last = Math.max(0, placed.length - 1);
  const seen = last > 0 ? new Set<string>() : undefined;
  const isFirst = (kind: string, name: string, other = '') =>
    seen && seen.size === seen.add(`${kind}\0${name}\0${other}`).size ? 0 : 1;
  const add = (position: number, offer: Offer | undefined, { record, node, details }: Partial<PlacedAttempt>) => {
    const [provider, model] = [labelOf(offer?.candidate.provider_id), labelOf(offer?.target.model)];
    const family = labelOf(offer?.candidate.model_family);
    const paid = record?.isReplayed ? undefined : record;
    const usage = paid?.usage;
    const counts = Number(position === last);
    // biome-ignore format: a line for each part of ATTEMPT_COLUMNS
    attempts.push(
      at, org, provider, model, user, token, route, flow, team, family, session,
      counts, isFirst('provider', provider), isFirst('model', model), isFirst('offer', provider, model),
      isFirst('family', family), isFirst('provider family', provider, family), isFirst('model family', model, family),
      status >= 400 ? counts : 0,
      record ? 1 : 0, record && hasFailed(record) ? 1 : 0,
      amount(usage?.input), amount(usage?.output), amount(usage?.cacheRead), amount(usage?.cacheWrite), amount(usage?.reasoning),
      amount(paid?.cost), paid?.cost === null ? 1 : 0, amount(paid?.estimate),
      job.client.requestId, position, node ?? null, record ? (record.failure?.code ?? 'ok') : null,
      record ? Math.round(record.startedAt - startedAt) : null, record ? Math.round(record.latencyMs) : null,
      details ? JSON.stringify(details) : null,
    );
  };
  if (placed.length === 0) add(0, lastCallOf(innermost)?.offer, {});
  for (const [position, attempt] of placed.entries()) add(position, attempt.record.offer, attempt);
  return { attempts, trace };
}
