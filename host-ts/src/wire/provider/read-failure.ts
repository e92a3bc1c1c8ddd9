/** Turns what providers say when they fail into error kinds. Their error bodies differ little, so one reader serves all. */

import { type ErrorCode, Failure } from '../../base/errors.ts';
import type { ResponseHeaders } from '../../base/http.ts';
import type { WireUsage } from '../chat/usage.ts';
import {
  BAD_KEY,
  FILTERED,
  NO_SUCH_FILE,
  NO_SUCH_MODEL,
  OUT_OF_CREDIT,
  TOO_LONG,
  waitAskedIn,
} from './error-wordings.ts';

const MAX_MESSAGE_LENGTH = 500;
const MAX_EVIDENCE_LENGTH = 8192;

const STATUS_OF_ERROR_TYPE = new Map([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
  ['timeout_error', 504],
  ['context_length_exceeded', 400],
  ['request_too_large', 413],
]);

interface ErrorBody {
  message?: unknown;
  type?: unknown;
  code?: unknown;
  /** As some of AWS's services spell it. */
  Message?: unknown;
  detail?: unknown;
  metadata?: { raw?: unknown };
  error?: unknown;
}

/**
 * An error's text without what it repeats of the request or the answer: quoted names, the member at fault and a failed
 * generation. Otherwise a caller's words could pass for the provider's, and mark it as out of credit for everyone.
 */
function evidenceIn(text: string): string {
  return text
    .slice(0, MAX_EVIDENCE_LENGTH)
    .replace(/"(param|failed_generation|input|loc)": ?("(\\.|[^"\\])*"?|\[[^\]]*\]?)/g, '')
    .replace(/(?<!\w)(['`])[^'`"]{1,200}\1(?!\w)|[^"]{1,200}: Extra inputs are not|arguments? supplied: [^"]*/g, '');
}

function kindOf(status: number, whole: string): ErrorCode {
  const text = evidenceIn(whole);
  if (status === 402 || OUT_OF_CREDIT.test(text)) return 'payment_required';
  // OpenRouter answers 403 to input that its moderation flags, which says nothing about our key.
  if (status === 403 && FILTERED.test(text)) return 'content_filter';
  if (status === 401 || status === 403) return 'auth_error';
  if (status === 404) return NO_SUCH_FILE.test(text) ? 'bad_request' : 'model_unavailable';
  if (status === 408 || status === 504) return 'timeout';
  if (status === 429) return 'rate_limit';
  if (status >= 500) return 'server_error';
  if (status < 400) return 'bad_response';
  if (status === 413 || TOO_LONG.test(text)) return 'context_overflow';
  if (FILTERED.test(text)) return 'content_filter';
  if (NO_SUCH_MODEL.test(text)) return 'model_unavailable';
  if (BAD_KEY.test(text)) return 'auth_error';
  return status === 400 || status === 422 ? 'bad_request' : 'unknown';
}

function messageOf(body: unknown): string {
  if (typeof body === 'string') return body;
  const { error, message, Message, detail, metadata } = (Array.isArray(body) ? body[0] : body) ?? ({} as ErrorBody);
  // OpenRouter says only "Provider returned error", and keeps that provider's body beside it.
  if (typeof metadata?.raw === 'string' && typeof message === 'string') return `${message}: ${messageIn(metadata.raw)}`;
  const inner = error ?? message ?? Message ?? detail;
  return inner === undefined || inner === null ? (JSON.stringify(body) ?? '') : messageOf(inner);
}

function messageIn(text: string): string {
  try {
    return messageOf(JSON.parse(text));
  } catch {
    return text.trim();
  }
}

function clip(message: string): string {
  return message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…` : message;
}

function retryAfterMs(headers: ResponseHeaders): number | undefined {
  const header = String(headers['retry-after'] ?? 'absent');
  const ms = [Number(headers['retry-after-ms']), Number(header) * 1000, Date.parse(header) - Date.now()].find(
    Number.isFinite,
  );
  return ms === undefined ? undefined : Math.max(0, ms);
}

const waitIn = (kind: ErrorCode, text: string) =>
  kind === 'rate_limit' || kind === 'server_error' ? waitAskedIn(text.slice(0, MAX_EVIDENCE_LENGTH)) : undefined;

/** For a reply whose status is not 2xx. */
export function failureOfStatus(status: number, headers: ResponseHeaders, text: string): Failure {
  const kind = kindOf(status, text);
  return new Failure(kind, clip(messageIn(text)) || `HTTP ${status}`, {
    providerStatus: status,
    retryAfterMs: retryAfterMs(headers) ?? waitIn(kind, text),
  });
}

/** For the `error` member of a 2xx reply or of a stream event. */
export function failureOfError(error: unknown): Failure {
  const { code, type } = (error ?? {}) as ErrorBody;
  const named = STATUS_OF_ERROR_TYPE.get(String(code)) ?? STATUS_OF_ERROR_TYPE.get(String(type));
  const status = Number(code) >= 400 && Number(code) < 600 ? Number(code) : (named ?? 500);
  const text = JSON.stringify(error) ?? '';
  const kind = kindOf(status, text);
  return new Failure(kind, clip(messageOf(error)), { retryAfterMs: waitIn(kind, text) });
}

/** A stream's error event, with the usage that it may report. */
export class BilledFailure extends Failure {
  readonly usage: WireUsage | null | undefined;

  constructor({ code, message, details }: Failure, usage: WireUsage | null | undefined) {
    super(code, message, details);
    this.usage = usage;
  }
}

export function badResponse(problem: string): Failure {
  return new Failure('bad_response', problem);
}
