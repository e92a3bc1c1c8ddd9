import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Failure, isSpendRefusal } from '../../base/errors.ts';
import { freeBytes } from '../../base/free-bytes.ts';
import { JsonError } from '../../base/json/error.ts';
import { work } from '../../base/json/work.ts';
import { write } from '../../base/json/write.ts';
import { afterReads } from '../../base/time/after-reads.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { Job } from '../../gateway/job.ts';
import type { Meter } from '../../gateway/limits/meter.ts';
import type { Share } from '../../gateway/limits/share.ts';
import { xRouter } from '../../gateway/trace/x-router.ts';
import { AdmissionBusy } from '../../ir/lua/core.ts';
import { Body } from '../../wire/client/body.ts';
import { openAiError } from '../../wire/openai/client/error.ts';
import type { Service } from '../service/service.ts';
import { authorize, identify } from './access.ts';
import type { HttpCall } from './endpoint.ts';
import { findEndpoint, type ListedEndpoint, paramsOf } from './endpoint-table.ts';
import { ENDPOINTS } from './endpoints/index.ts';
import { refuseUnknownMembers, refuseUnknownParameters } from './parameters.ts';
import { parseBody, readBytes } from './read-body.ts';
import { untilSent } from './unsent-reply.ts';

const NO_BODY = Buffer.from('{}');

/** Answers one HTTP request. It never rejects: a bug is reported as an event and answered as `internal`. */
export async function dispatch(service: Service, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { gateway } = service;
  const { settings, runtime } = gateway;
  const { clock } = runtime;
  const startedAt = clock.now();
  const { headers, method, url = '/' } = request;
  const job = new Job();
  job.client.headers = headers;
  let endpoint: ListedEndpoint | undefined;
  let call: HttpCall | undefined;
  let meter: Meter | undefined;
  let share: Share | undefined;
  let failure: Failure | undefined;
  response.setHeader('x-request-id', job.client.requestId);
  response.on('close', () => {
    if (response.writableEnded) return;
    const cancel = () => job.cancellation.cancel(new Failure('cancelled', 'the client left'));
    if (share) share.stop(cancel);
    else cancel();
  });
  await afterReads();
  try {
    const mark = url.indexOf('?');
    const path = mark < 0 ? url : url.slice(0, mark);
    const query = url.slice(path.length + 1);
    try {
      endpoint = findEndpoint(ENDPOINTS, method === 'HEAD' ? 'GET' : method, path);
    } finally {
      // A 401 replaces a 404, so that a stranger learns nothing of our paths.
      const caller = endpoint?.open ? job.caller : identify(request, query, service);
      job.client.caller = caller instanceof Promise ? await caller : caller;
    }
    authorize(endpoint, job.caller);
    const { parameters, members } = endpoint;
    if (parameters && query) refuseUnknownParameters(query, parameters);
    // An open endpoint gives what is in memory anyway, and must answer however busy we are.
    if (!endpoint.open) share = service.limiter.shareOf(job, settings);
    share?.enter();
    if (endpoint.method !== 'GET') meter = await service.limiter.enter(job);
    const params = paramsOf(endpoint, path);
    const { body_bytes: limit, nesting } = settings.limits;
    const { cancellation } = job;
    const bytes = share && meter ? await readBytes({ request, limit, share, clock, cancellation }) : NO_BODY;
    let turn = share?.turn();
    if (turn) await turn;
    const body = share && (bytes.length > 0 || !members) ? parseBody(bytes, nesting, share) : new Body(NO_BODY);
    if (members && members !== 'checked') refuseUnknownMembers(body, members);
    turn = share?.turn();
    if (turn) await turn;
    call = { service, gateway, job, headers, params, query, body, response, state: gateway.calls.stateOf(job) };
    const answer = await handle(endpoint, call, share);
    if (answer) sendJson(response, 200, answer, {});
    failure = call.failure;
  } catch (error) {
    // Ending a wide flow was a long stretch, and its trace is another.
    const turn = job.innermost.flow && share?.turn();
    if (turn) await turn;
    // The work that is left must not be refused too.
    work.stepsLeft = Number.POSITIVE_INFINITY;
    failure = failureOf(error, gateway, job);
    if (failure.code === 'request_timeout') response.shouldKeepAlive = false;
    // The rest of a refused body is read anyway, so that its client gets to see the answer.
    if (!request.complete) request.on('data', freeBytes);
    const stream = call?.stream;
    stream?.stop();
    if (!response.headersSent && !stream?.encoder.failsInStream?.(failure)) {
      if (!response.destroyed) {
        const body = write((endpoint?.error ?? openAiError)(failure, xRouter(job)));
        sendJson(response, failure.status, body, retryHeaders(failure, job));
      }
    } else if (stream) stream.end(stream.encoder.error(failure, xRouter(job)));
    else response.destroy();
  } finally {
    leave(response, meter, share, gateway);
  }
  const status = failure?.status ?? response.statusCode;
  const finished = { job, endpoint, status, failure, startedAt, finishedAt: clock.now() };
  for (const monitor of service.monitors) monitor.onRequest?.(finished);
}

function handle(endpoint: ListedEndpoint, call: HttpCall, share: Share | undefined) {
  return share ? share.run(() => endpoint.handle(call)) : endpoint.handle(call);
}

/** A request keeps its places until its client has taken the reply. */
function leave(response: ServerResponse, meter: Meter | undefined, share: Share | undefined, gateway: Gateway): void {
  const unsent = response.writableLength;
  if (unsent === 0) {
    meter?.leave();
    share?.leave();
    return;
  }
  share?.count(unsent);
  void untilSent(response, gateway.runtime.clock, gateway.settings.deadlineMs).then(() => {
    meter?.leave();
    share?.leave();
  });
}

function failureOf(error: unknown, { runtime }: Gateway, job: Job): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof JsonError)
    return new Failure('invalid_request', `the request body cannot be read: ${error.message}`);
  if (error instanceof URIError) return new Failure('invalid_request', 'the path has a malformed percent escape');
  if (error instanceof AdmissionBusy)
    return new Failure('rate_limit', 'too many large documents are waiting to be admitted');
  runtime.emit({ type: 'bug', severity: 'error', request_id: job.client.requestId, stack: (error as Error)?.stack });
  return new Failure('internal', 'the gateway met a fault of its own; its log has the details');
}

function retryHeaders(failure: Failure, job: Job): OutgoingHttpHeaders {
  const { status, details } = failure;
  const headers: OutgoingHttpHeaders = {};
  const waitMs = details.retryAfterMs ?? (status === 429 ? 1000 : undefined);
  if (waitMs !== undefined) headers['retry-after'] = String(Math.ceil(waitMs / 1000));
  if (isSpendRefusal(failure) || details.isLasting) headers['x-should-retry'] = 'false';
  // An SDK that sent the flow again would pay for its finished nodes again.
  const { flow, bill } = job.innermost;
  if (flow && (bill.usage || (bill.charged && !flow.program.onlyForwards))) headers['x-should-retry'] = 'false';
  return headers;
}

function sendJson(
  response: ServerResponse,
  status: number,
  body: Buffer | Buffer[],
  headers: OutgoingHttpHeaders,
): void {
  const parts = Array.isArray(body) ? body : [body];
  headers['content-type'] = 'application/json';
  headers['content-length'] = parts.reduce((sum, { length }) => sum + length, 0);
  response.writeHead(status, headers);
  for (let at = 0; at < parts.length - 1; at++) response.write(parts[at]);
  response.end(parts.at(-1));
}
