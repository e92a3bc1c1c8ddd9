import type { Severity } from '../core/routing-nodes.ts';

/** Something that happened, as logs and the event history hold it. Values may be `Json` spans, so write it with `write`. */
export interface EventRecord {
  type: string;
  severity: Severity;
  request_id?: string;
  [attribute: string]: unknown;
}
