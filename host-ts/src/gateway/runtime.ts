import type { Clock } from '../base/time/clock.ts';
import type { Core } from '../ir/lua/core.ts';
import type { Severity } from '../ir/routing-nodes.ts';
import type { Breakers } from '../upstream/health/breakers.ts';
import type { Recordings } from '../upstream/recordings/recordings.ts';
import type { Transport } from '../upstream/transport/transport.ts';
import type { Conversations } from './conversations/conversations.ts';

/** Something that happened, as logs and the event history hold it. Values may be `Json` spans, so write it with `write`. */
export interface EventRecord {
  type: string;
  severity: Severity;
  request_id?: string;
  [attribute: string]: unknown;
}

/** Whose request an event is of. Without keys, a caller chooses its `user_id`, of any length. */
export function whoseEvent({ user_id, org_id, team_id, token_id }: Ids): Ids {
  return { user_id: user_id?.slice(0, 256), org_id, team_id, token_id };
}

type Ids = Partial<Record<'user_id' | 'org_id' | 'team_id' | 'token_id', string>>;

/** What outlives a version of the settings. */
export interface Runtime {
  core: Core;
  transport: Transport;
  breakers: Breakers;
  conversations: Conversations;
  /** Present where calls are recorded or replayed. */
  recordings?: Recordings;
  clock: Clock;
  /** In [0, 1). */
  random(): number;
  /** Milliseconds since 1970. */
  wallClock(): number;
  emit(event: EventRecord): void;
}
