import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { type Environment, readSecret } from '../../base/environment.ts';
import type { Fault } from '../../base/errors.ts';
import { didYouMean, faultsOf, quote } from '../../base/errors.ts';
import { write } from '../../base/json/write.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { findOffers, modelNames } from '../../gateway/model-names.ts';
import type { Caller, Settings } from '../../gateway/settings.ts';
import type { Core } from '../../ir/lua/core.ts';
import type { Fields } from '../../ir/plan.ts';
import { compilePredicate } from '../../ir/policy/compile.ts';
import type { Candidate, Predicate } from '../../ir/policy/types.ts';
import { admitted } from '../../ir/programs.ts';
import { OFFER_ID, type Offer } from '../../upstream/offers/offer.ts';
import { modelList } from '../../upstream/router/model-list.ts';
import { CALL_KINDS } from '../../wire/adapter.ts';
import type { keySchema } from './schema.ts';

export type KeyConfig = z.output<typeof keySchema>;
/** What a configured key and one in the ledger have in common. */
export type KeyMembers = Omit<KeyConfig, 'key_env'>;

export interface KeyContext {
  /** What the names in a key's list are looked up in. */
  settings: Settings;
  routeNames: readonly string[];
  /** Beside the keys. */
  envelopes: readonly (Predicate | undefined)[];
  env: Environment;
  faults: Fault[];
}

/** These reach events, metrics and the store. */
export const SHOWN = ['user_id', 'org_id', 'team_id', 'token_id', 'display_name'] as const;

export const accountOf = (key: KeyConfig) => key.token_id ?? key.key_env;
const idOf = (candidate: Offer['candidate']) => candidate[OFFER_ID];

export function buildCallers(keys: KeyConfig[], context: KeyContext): Map<string, Caller> {
  const { env, faults } = context;
  const callers = new Map<string, Caller>();
  const accounts = new Map<string, KeyConfig>();
  const secrets = keys.map((key, index) => readSecret(key.key_env, env, `/keys/${index}/key_env`, faults));
  const allSecrets = new Set(secrets.filter((secret) => secret !== undefined));
  for (const [index, key] of keys.entries()) {
    const fault = (member: string, message: string) => faults.push({ path: `/keys/${index}/${member}`, message });
    const { key_env: _variable, envelope: _term, models: _names, ...identity } = key;
    const rights = rightsOf(key, context.envelopes[index], context, fault);
    const secret = secrets[index];
    if (secret === undefined) continue;
    for (const member of ['key_env', ...SHOWN] as const)
      if (allSecrets.has(key[member] ?? '')) fault(member, 'is shown in logs and events, so it must not be a key');

    const digest = hash('sha256', secret);
    const account = accountOf(key);
    const holder = accounts.get(account);
    if (callers.has(digest)) fault('key_env', 'this key is the same as an earlier one');
    else if (holder && !isRotation(holder, key)) {
      const cure =
        'give it a token_id of its own, or to share on purpose, the same token_id, user_id, org_id and limits';
      fault(key.token_id ? 'token_id' : 'key_env', `this key would share its spend with an earlier one; ${cure}`);
    }
    accounts.set(account, key);
    callers.set(digest, { ...identity, ...rights, account });
  }
  return callers;
}

export async function admitEnvelope(core: Core, term: unknown, fields: Fields): Promise<Predicate> {
  return compilePredicate(admitted(await core.admitTerm(write(term), fields, 'Pred')), fields);
}

/** For a key in the ledger. There is no caller if its envelope is at fault; a name at fault is only left out. */
export async function callerOf(
  key: KeyMembers,
  { settings, runtime }: Pick<Gateway, 'settings' | 'runtime'>,
): Promise<{ caller?: Caller; faults: Fault[] }> {
  const { envelope: term, models: _names, ...identity } = key;
  const faults: Fault[] = [];
  try {
    const envelope = term && (await admitEnvelope(runtime.core, term, settings.fields));
    const context = { settings, routeNames: [...settings.routes.keys()] };
    const rights = rightsOf(key, envelope, context, (member, message) => faults.push({ path: `/${member}`, message }));
    return { caller: { ...identity, ...rights, account: key.token_id }, faults };
  } catch (error) {
    return { faults: faultsOf(error).map((fault) => ({ ...fault, path: `/envelope${fault.path}` })) };
  }
}

/** An old and a new key of one holder count against one budget. */
export function isRotation(old: KeyMembers, next: KeyMembers): boolean {
  const members = ['token_id', 'user_id', 'org_id', 'limits'] as const;
  return members.every((member) => isDeepStrictEqual(old[member], next[member]));
}

/** An id may hold a slash too, so a route belongs to the longest that it starts with. */
function anothersTest(user: string | undefined, { isUser }: Settings) {
  return (route: string): boolean => {
    for (let slash = route.lastIndexOf('/'); slash > 0; slash = route.lastIndexOf('/', slash - 1))
      if (isUser(route.slice(0, slash))) return route.slice(0, slash) !== user;
    return false;
  };
}

/** A list becomes a part of the key's envelope. It holds offers and not names, so no spelling gets round it. */
function rightsOf(
  key: KeyMembers,
  ownEnvelope: Predicate | undefined,
  { settings, routeNames }: Pick<KeyContext, 'settings' | 'routeNames'>,
  fault: (member: string, message: string) => void,
): Pick<Caller, 'envelope' | 'models' | 'isAnothers'> {
  if (!key.models) {
    const mayBeAnothers = !key.admin && routeNames.some((name) => name.includes('/'));
    return { envelope: ownEnvelope, isAnothers: mayBeAnothers ? anothersTest(key.user_id, settings) : undefined };
  }
  const names = key.models.map((name) => (key.user_id && name.startsWith('~/') ? key.user_id + name.slice(1) : name));
  const offers = names.flatMap((name, index) => {
    if (routeNames.includes(name)) return [];
    const found = CALL_KINDS.flatMap((callKind) => findOffers(settings, callKind, name)?.pool.candidates ?? []);
    if (name.startsWith('profile:'))
      fault(`models/${index}`, 'a profile chooses among the models in this list, so list those instead');
    else if (found.length === 0) {
      const hint = didYouMean(name, [...routeNames, ...modelNames(settings)]);
      fault(`models/${index}`, `no model or route is named ${quote(name)}${hint}`);
    }
    return found;
  });
  const ids = new Set(offers.map(idOf));
  const covers = (candidate: Candidate) => ids.has(idOf(candidate));
  return {
    envelope: [modelList(covers), ...(ownEnvelope ?? [])],
    models: { names: new Set(names), covers, ownEnvelope },
  };
}
