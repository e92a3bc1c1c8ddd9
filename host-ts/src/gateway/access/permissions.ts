/** What a key may call and send. Names are checked for a clear refusal; what binds is `rights.envelope`. */

import { didYouMean, Failure, quote } from '../../base/errors.ts';
import type { Candidate, PolicyContext } from '../../ir/policy/types.ts';
import type { CallKind } from '../../wire/adapter.ts';
import { CALL_KINDS } from '../../wire/adapter.ts';
import { findOffers, modelNames } from '../model-names.ts';
import type { Settings } from '../settings.ts';
import type { Rights } from './rights.ts';

export function permitInline({ inline }: Rights, member: string): void {
  if (inline === false) throw new Failure('blocked', `${member} may not be sent with this key`, { param: member });
}

/** Whether the key's list and envelope leave an offer, on a day when every offer is healthy. */
export function mayUse({ envelope = [] }: Rights, { credits }: Settings, candidate: Candidate): boolean {
  const context: PolicyContext = {
    request: { requirements: {} },
    seed: undefined,
    isBreakerOpen: () => false,
    state: { disabled: Object.create(null), credits },
  };
  return envelope.every(({ test }) => test(candidate, context) === undefined);
}

const mayRun = ({ models, isAnothers }: Rights, route: string) =>
  models ? models.names.has(route) : !isAnothers?.(route);

/** The names that a key may use, for one kind of call or for all. */
export function namesFor(rights: Rights, settings: Settings, callKind?: CallKind): string[] {
  const { models, envelope } = rights;
  const names = modelNames(settings, callKind);
  if (!envelope) return names.filter((name) => !settings.routes.has(name) || mayRun(rights, name));
  const isUsable = (name: string) =>
    settings.routes.has(name)
      ? mayRun(rights, name)
      : (callKind ? [callKind] : CALL_KINDS).some((each) =>
          findOffers(settings, each, name)?.pool.candidates.some((candidate) => mayUse(rights, settings, candidate)),
        );
  return [...new Set([...names, ...(models?.names ?? [])])].filter(isUsable);
}

/** A name outside the list is refused like one that does not exist, so that guessing reveals nothing. */
export function permitName(rights: Rights, settings: Settings, callKind: CallKind, model: string): void {
  const { models, envelope, isAnothers } = rights;
  if (!(envelope || isAnothers) || model === '') return;
  const route = settings.routes.get(model);
  if (route && (callKind === 'chat' || (callKind === 'embeddings' && route.embeds))) {
    if (mayRun(rights, model)) return;
  } else {
    const pool = findOffers(settings, callKind, model)?.pool;
    if (pool && (!models || pool.candidates.some(models.covers))) return;
  }
  const hint = didYouMean(model, namesFor(rights, settings, callKind));
  const message = `no ${callKind} model that this key may call is named ${quote(model)}${hint}`;
  throw new Failure('model_not_found', message, { param: 'model' });
}
