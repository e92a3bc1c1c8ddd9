import type { Json } from '../../base/json/json.ts';
import type { Soon } from '../../base/soon.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Clock } from '../../base/time/clock.ts';
import type { Policy, PolicyContext, Predicate, Requirements } from '../../ir/policy/types.ts';
import type { NativeRequest } from '../../wire/chat/native-request.ts';
import type { ConversationState } from '../../wire/conversation-state.ts';
import type { Attempt } from '../calls/attempt.ts';
import type { Breakers } from '../health/breakers.ts';
import type { Delivery } from '../health/patience.ts';
import type { OfferPool } from '../offers/offer.ts';
import type { Medium } from '../recordings/media.ts';
import type { Tape } from '../recordings/tape.ts';
import type { Affinity } from '../spread/affinity.ts';
import type { Placing } from '../spread/placing.ts';
import type { Transport } from '../transport/transport.ts';
import type { CallTrace } from './call-trace.ts';
import type { AttemptGate } from './gate.ts';

/** What the model calls of one request share. */
export interface RequestScope {
  account?: string;
  gate: AttemptGate | undefined;
  state: ConversationState;
  /** For each call. */
  maxAttempts: number;
  /** The operator's, for the whole request. */
  deadlineMs: number;
  /** What binds this request on top of the operator's envelope. */
  envelopes: readonly Predicate[];
  /** The request's `seed`, which is the only one that transforms see. */
  seed: number | undefined;
  /** For selectors: the request's seed or a fresh one. */
  selectorSeed: number;
  /** Providers that a fail plan disabled for the rest of this request. */
  disabled: Record<string, boolean>;
  /** Asked only by a chat that could go more than one way. */
  affinity?(): Soon<Affinity> | undefined;
  /** The key under which a provider has stored the turn that this one follows. No other key can continue it. */
  boundKey?: string;
  /** Present where calls are recorded or replayed. */
  tape: Tape | undefined;
}

export interface Selection {
  policy: Policy;
  pool: OfferPool;
  requirements: Requirements;
  /** Which of the offers' measurements apply; by default their latest. */
  delivery?: Delivery;
}

export interface ModelCall<Result> extends Selection {
  /** Whether the operator wrote the policy. Only then may it change shared health. */
  trusted: boolean;
  params: ReadonlyMap<string, Json>;
  /** The size of what is sent besides `params`. */
  contentBytes: number;
  /** A guess, asked for only when an attempt fails or its cost is unknown. */
  inputTokens(): number;
  delivery: Delivery;
  /** A chat's. */
  messages?: readonly Json[];
  native?: NativeRequest;
  cancellation: Cancellation;
  trace: CallTrace;
  /** Present where the request has a tape. */
  medium: Medium<Result> | undefined;
  /** `isCapped` says that the token limit in `params` bounds a cost, and must be sent. */
  send(attempt: Attempt, params: ReadonlyMap<string, Json>, isCapped: boolean): Promise<Result>;
}

export interface RouterOptions {
  envelope: Predicate | undefined;
  /** By provider, for the field `credits`. */
  credits: Readonly<Record<string, number>>;
  breakers: Breakers;
  transport: Transport;
  clock: Clock;
  /** In [0, 1). */
  random(): number;
  /** The one under which weights outrank scores. */
  defaultPolicy: Policy | undefined;
}

/** One call on its way through the router. */
export interface Routing<Result> {
  call: ModelCall<Result>;
  scope: RequestScope;
  options: RouterOptions;
  /** What the policy's transforms see. */
  context: PolicyContext;
  /** Absent when the call can go only one way. */
  placing: Placing | undefined;
  /** Whether a limit on tokens would single it out. Present only while some offer is cooling. */
  isLarge: (() => boolean) | undefined;
}
