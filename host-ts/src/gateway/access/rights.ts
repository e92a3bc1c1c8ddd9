import type { Candidate, Predicate } from '../../ir/policy/types.ts';

/** What a job may call and send. A value never changes: a job that has other rights has another value. */
export interface Rights {
  /** Binds every call: the key's own envelope, and its list of models. */
  readonly envelope?: Predicate;
  readonly models?: ModelList;
  /** For a key without a list: whether a route is under another user's name. */
  readonly isAnothers?: (route: string) => boolean;
  /** False refuses the caller's own flows and policies. */
  readonly inline?: boolean;
  /** In an operator's route or middleware: the rights of the job that entered it. */
  readonly asker?: Rights;
}

/** The models and routes that a key may call. */
export interface ModelList {
  readonly names: ReadonlySet<string>;
  covers(candidate: Candidate): boolean;
  /** What still binds inside a listed route. */
  readonly ownEnvelope: Predicate | undefined;
}

/** For running the operator's route or middleware: the key's list is lifted, but not its own envelope. */
export function entrusted(rights: Rights): Rights {
  const { models, isAnothers, envelope, inline } = rights;
  return models || isAnothers ? { envelope: models ? models.ownEnvelope : envelope, inline, asker: rights } : rights;
}

/** For a call that a flow makes. A model that the caller chose is called with that caller's rights. */
export function handedDown(rights: Rights, chosenByCaller: boolean): Rights {
  const { asker, envelope, inline } = rights;
  if (!asker) return rights;
  return chosenByCaller ? asker : { envelope, inline };
}
