import type { Fields } from '../ir/plan.ts';
import type { Policy, Predicate } from '../ir/policy/types.ts';
import type { Program } from '../ir/programs.ts';
import type { Catalog } from '../upstream/offers/catalog.ts';
import type { Rights } from './access/rights.ts';
import type { CacheSettings } from './cache/schema.ts';
import type { KeyLimits, Limits } from './limits/schema.ts';
import type { LoadedPlugin } from './plugins/types.ts';

/** Who is calling, and with what rights, as their key says. */
export interface Caller extends Rights {
  /** What limits and spend are counted under. Absent when the gateway has no keys. */
  account?: string;
  limits?: KeyLimits;
  user_id?: string;
  org_id?: string;
  team_id?: string;
  token_id?: string;
  display_name?: string;
  admin?: boolean;
}

/** A document as the operator wrote it, so that a past request can be shown on it. */
export interface DocumentSource {
  format: string;
  /** JSON. */
  text: string;
  /** By the label of a node in the flow, the author's node that it came from. */
  origins: ReadonlyMap<string, { node?: string }>;
}

export interface Route {
  program: Program;
  /** Absent for a draft. */
  source?: DocumentSource;
  /** Whether it was compiled from a pipeline or from route logic, which read `flow_input` as user text. */
  compiled: boolean;
  /** Whether it names a target for embedding requests. */
  embeds: boolean;
  maxCostUsd?: number;
}

export interface Middleware {
  name: string;
  program: Program;
  source?: DocumentSource;
  /** The model names that it wraps, as the operator wrote them. Without any, it wraps every request. */
  models: readonly string[] | undefined;
}

/** One version of the operator's configuration, checked and compiled. It never changes. */
export interface Settings {
  fields: Fields;
  catalog: Catalog;
  credits: Readonly<Record<string, number>>;
  envelope: Predicate | undefined;
  /** Always has `default`. */
  profiles: ReadonlyMap<string, Policy>;
  routes: ReadonlyMap<string, Route>;
  /** The outermost first. */
  middlewares: readonly Middleware[];
  plugins: ReadonlyMap<string, LoadedPlugin>;
  /** The configuration's own. */
  directory: string;
  /** The configured keys, by their SHA-256. */
  callers: ReadonlyMap<string, Caller>;
  /** Whether a key has this `user_id`, in the configuration or the ledger, or `users` lists it. */
  isUser(id: string): boolean;
  deadlineMs: number;
  heartbeatMs: number;
  /** How long a conversation is kept on its offer after its last turn. 0 turns affinity off. */
  affinityMs: number;
  cache: CacheSettings | undefined;
  limits: Limits;
}
