/** The rows that cross to the ledger's thread. They are flat lists of cells, which are cheap to send and ready to bind. */

import type { Tally } from '../store/spend.ts';

export type Cell = string | number | null;

export const EVENT_COLUMNS = [
  'at',
  'writer',
  'seq',
  'type',
  'severity',
  'request_id',
  'account',
  'org_id',
  'team_id',
  'user_id',
  'token_id',
  'session',
  'route',
  'status',
  'error',
  'line',
  'trace',
] as const;

/** What usage is grouped and filtered by, beside the day. An absent one is the empty text. */
export const LABELS = [
  'org_id',
  'provider',
  'model',
  'user_id',
  'token_id',
  'route',
  'flow',
  'team_id',
  'family',
  'session',
] as const;

/**
 * What is summed. A request is counted on one of its attempts, and once more for each provider, model, family and pair
 * of those that it called, so that it counts once in a group however many of its attempts fall there.
 */
export const MEASURES = [
  'requests',
  'provider_requests',
  'model_requests',
  'offer_requests',
  'family_requests',
  'provider_family_requests',
  'model_family_requests',
  'failed_requests',
  'attempts',
  'failed_attempts',
  'tokens_in',
  'tokens_out',
  'tokens_cache_read',
  'tokens_cache_write',
  'tokens_reasoning',
  'cost_usd',
  'unknown_cost_attempts',
  'unknown_cost_estimate_usd',
] as const;

/** Of the several counts of requests, a query shows the one that fits its groups. */
export const SHOWN_MEASURES = MEASURES.filter((name) => !/^(provider|model|offer|family)_/.test(name));

/** A request that called no model has one row too, with no attempt counted. */
export const ATTEMPT_COLUMNS = [
  'at',
  ...LABELS,
  ...MEASURES,
  'request_id',
  'position',
  'node',
  'outcome',
  'start_ms',
  'latency_ms',
  'details',
] as const;

export const DOCUMENT_COLUMNS = ['version', 'identity', 'format', 'text', 'outline', 'used'] as const;

/** The sums that are kept for good, the smaller first. Each has the first so many of the labels. */
export const DAILY_TABLES = [
  { table: 'flowir_team_days', labels: LABELS.slice(0, 3) },
  { table: 'flowir_key_days', labels: LABELS.slice(0, -1) },
] as const;

/**
 * Daily sums by every label, which expire with the attempts. A day may have any number of sessions, so a row's time is
 * some moment of its day, and slices of time stay small.
 */
export const SESSION_DAYS = { table: 'flowir_session_days', labels: LABELS } as const;

export interface Rows {
  events: Cell[];
  attempts: Cell[];
}

/** Written in one transaction, or not at all. */
export interface Batch {
  /** Its `Rows`, a few in each. */
  packs: Buffer[];
  eventCount: number;
  documents: Cell[];
  spend: Tally[];
  /** Roughly. */
  bytes: number;
}

export const emptyBatch = (): Batch => ({ packs: [], eventCount: 0, documents: [], spend: [], bytes: 0 });

const MAX_LABEL_LENGTH = 200;
const UNSTORABLE = /[\0\ud800-\udfff]/;

/** Short enough for an index, and without what PostgreSQL refuses and SQLite cuts at. */
export function label(text: string): string {
  const short = text.length > MAX_LABEL_LENGTH ? structuredClone(text.slice(0, MAX_LABEL_LENGTH)) : text;
  return UNSTORABLE.test(short) ? short.replaceAll('\0', '\uFFFD').toWellFormed() : short;
}
