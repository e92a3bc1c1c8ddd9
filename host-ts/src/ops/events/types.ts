import type { Severity } from '../../ir/routing-nodes.ts';

/** The members of an event that a filter reads. */
export interface Facets {
  time: string;
  type: string;
  severity: Severity;
  request_id?: unknown;
  account?: unknown;
  org_id?: unknown;
  team_id?: unknown;
  user_id?: unknown;
  token_id?: unknown;
  session?: unknown;
  route?: unknown;
  status?: unknown;
  error?: unknown;
}

/** An event as it is kept: bounded in size, and sharing no memory with a request. */
export interface Entry {
  /** In milliseconds since 1970. */
  at: number;
  facets: Facets;
  /** JSON with no line break. */
  line: string;
  /** For the ledger, when `line` has members that may hold a caller's text. */
  storedLine?: string;
}
