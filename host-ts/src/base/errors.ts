import { distance } from 'fastest-levenshtein';

/** Every error code with its HTTP status. */
export const ERROR_STATUS = {
  invalid_request: 400,
  invalid_flow: 400,
  invalid_policy: 400,
  bad_request: 400,
  context_overflow: 400,
  content_filter: 400,
  invalid_api_key: 401,
  max_cost_exceeded: 402,
  blocked: 403,
  model_not_found: 404,
  not_found: 404,
  method_not_allowed: 405,
  request_timeout: 408,
  conflict: 409,
  request_too_large: 413,
  unsupported_encoding: 415,
  node_failed: 422,
  not_recorded: 424,
  rate_limit: 429,
  cancelled: 499,
  internal: 500,
  wrong_type: 500,
  plugin_failed: 500,
  route_cycle: 508,
  auth_error: 502,
  payment_required: 502,
  model_unavailable: 502,
  server_error: 502,
  network_error: 502,
  bad_response: 502,
  unknown: 502,
  no_candidates: 503,
  guard_unavailable: 503,
  ledger_unavailable: 503,
  timeout: 504,
  flow_deadline: 504,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export interface FailureDetails {
  /** The request member at fault, followed by a JSON Pointer into it when there is one. */
  param?: string;
  /** The author's label of the node at fault. */
  node?: string;
  faults?: readonly Fault[];
  retryAfterMs?: number;
  /** The HTTP status that a provider answered with. */
  providerStatus?: number;
  /** Set on a timeout that no caller chose, which may therefore count against the provider. */
  operatorTimeout?: boolean;
  /** Set on a failure that a classifier may not answer with its fallback category. */
  isFinal?: boolean;
  /** Set where the status invites a retry that is sure to fail again. */
  isLasting?: boolean;
  /** Set on the failure of a mask as a call leaves, which is no offer's doing. */
  isMasks?: boolean;
  /** Set when the offer could take the request after all, if no other can. */
  fitsAsLastResort?: boolean;
  /** The limit of the key or of the gateway that refused the request. */
  limit?: string;
}

/** An expected failure, told apart by its code. Anything else that is thrown is a bug. */
export class Failure extends Error {
  readonly code: ErrorCode;
  readonly details: FailureDetails;

  constructor(code: ErrorCode, message: string, details: FailureDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }

  get status(): number {
    return ERROR_STATUS[this.code];
  }
}

export function invalidRequest(param: string, problem: string): Failure {
  return new Failure('invalid_request', `${param} ${problem}`, { param });
}

/** Someone's text, quoted and short enough for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100).toWellFormed()}…` : text);
}

const sortedLetters = (text: string) => [...text].sort().join('');

/** Two letters that have changed places count as one edit. */
function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && sortedLetters(a) === sortedLetters(b) ? 1 : edits;
}

/** A name is near when about a quarter of its letters differ at most, whatever their case. The core has the same bound. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  if (name.length > 200) return undefined;
  const folded = name.toLowerCase();
  let [nearest, fewest] = [undefined as string | undefined, Number.POSITIVE_INFINITY];
  for (const candidate of known) {
    const edits = editsBetween(folded, candidate.toLowerCase());
    const length = Math.max(name.length, candidate.length);
    if (edits < Math.min(fewest, length) && edits <= Math.ceil(length / 4)) [nearest, fewest] = [candidate, edits];
  }
  return nearest;
}

/** A question to end a message with, or nothing when no known name is close. */
export function didYouMean(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  return nearest === undefined ? '' : `; did you mean ${quote(nearest)}?`;
}

export interface Fault {
  message: string;
  /** A JSON Pointer into the document. */
  path: string;
  /** The author's label of the node at fault. */
  node?: string;
  /** The nearest valid name. */
  suggestion?: string;
}

export function nodeFailed(problem: string): Failure {
  return new Failure('node_failed', problem);
}

export function rejectedReply(problem: string): Failure {
  return new Failure('bad_response', `the model's reply was rejected: ${problem}`);
}

export function isSpendRefusal({ details }: Failure): boolean {
  return details.limit?.startsWith('spend') ?? false;
}

/** The faults of a refusal. Any other error is thrown on. */
export function faultsOf(error: unknown): readonly Fault[] {
  if (error instanceof Failure && error.details.faults) return error.details.faults;
  throw error;
}
