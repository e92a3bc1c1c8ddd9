import { hash, randomBytes } from 'node:crypto';
import { didYouMean, Failure, invalidRequest, quote } from '../../base/errors.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { keyLimitsSchema } from '../../gateway/limits/schema.ts';
import type { Runtime } from '../../gateway/runtime.ts';
import type { Ledger } from '../../ops/ledger/ledger.ts';
import type { KeyRecord } from '../../ops/ledger/types.ts';
import { accountOf, callerOf, isRotation, type KeyConfig, type KeyMembers, SHOWN } from '../config/keys.ts';
import { newKeySchema, parsed, patched, refusalOf, rotationSchema } from './key-schema.ts';
import { type Keyring, type KeyStatus, membersOf, statusOf } from './keyring.ts';

const TRIES = 10;

export interface KeyHost extends Pick<Runtime, 'emit' | 'wallClock'> {
  ledger: Ledger;
  keyring: Keyring;
  configured: readonly KeyConfig[];
  /** Asked for only to check a list of models or an envelope. */
  gateway(): Promise<Gateway>;
  /** Whether the text is a configured key. */
  isSecret(text: string): boolean;
  /** Who makes the changes, for the audit events. */
  actor: { by: string; request_id?: string };
}

export interface KeyView extends KeyMembers {
  id: string;
  source: 'ledger' | 'configuration';
  status: KeyStatus;
  token_id: string;
  hint?: string;
  created?: string;
  expires?: string;
  revoked?: string;
}

export type NewKey = KeyView & { key: string };

const timeText = (ms: number | undefined) => (ms === undefined ? undefined : new Date(ms).toISOString());

function newSecret() {
  const key = `flk_${randomBytes(32).toString('base64url')}`;
  return { key, stored: { digest: hash('sha256', key), hint: key.slice(-4) } };
}

/** Makes, changes and revokes the keys in the ledger, for the endpoints and the CLI alike. */
export class KeyAdmin {
  readonly #host: KeyHost;

  constructor(host: KeyHost) {
    this.#host = host;
  }

  async list(): Promise<{ keys: KeyView[] }> {
    const { ledger, keyring, configured } = this.#host;
    await ledger.ask('refresh');
    const records = [...keyring.byId.values()].map(({ record }) => record).sort((a, b) => a.created - b.created);
    const fromFile = configured.map((key): KeyView => {
      const { key_env: id, ...members } = key;
      return { id, source: 'configuration', status: 'active', ...members, token_id: accountOf(key) };
    });
    return { keys: [...fromFile, ...records.map((record) => this.#view(record))] };
  }

  async get(id: string): Promise<KeyView> {
    const found = (await this.list()).keys.find((key) => key.id === id);
    // The text may be a key that was given in place of its id, so it is not repeated.
    if (!found) throw new Failure('not_found', 'no key has this id');
    return found;
  }

  async create(given: object): Promise<NewKey> {
    const { ledger, wallClock } = this.#host;
    const id = `key_${randomBytes(8).toString('hex')}`;
    const { key, stored } = newSecret();
    await ledger.ask('refresh');
    const checked = await this.#check(id, { token_id: id }, given);
    const record = { id, ...stored, created: Math.floor(wallClock()), ...checked };
    await ledger.ask('putKey', record, undefined);
    return { ...(await this.#audited('key.created', record, checked.members)), key };
  }

  async update(id: string, patch: object): Promise<KeyView> {
    const record = await this.#change(id, async (old) => {
      const checked = await this.#check(id, old.members, patch);
      if (checked.members.token_id !== old.members.token_id)
        throw invalidRequest('token_id', "cannot change, since the key's spend and usage are counted under it");
      return { ...old, ...checked, expires: 'expires' in patch ? checked.expires : old.expires };
    });
    return this.#audited('key.updated', record, patch);
  }

  async rotate(id: string, options: object): Promise<NewKey> {
    const { grace_seconds } = parsed(rotationSchema, options);
    const { key, stored } = newSecret();
    const until = Math.floor(this.#host.wallClock()) + grace_seconds * 1000;
    // Without grace it must end at once, even at a replica whose clock is behind.
    const record = await this.#change(id, async (old) => ({
      ...old,
      ...stored,
      former: { digest: old.digest, until: grace_seconds > 0 ? until : 0 },
    }));
    return { ...(await this.#audited('key.rotated', record, { grace_seconds })), key };
  }

  async revoke(id: string): Promise<KeyView> {
    const known = await this.get(id);
    if (known.status === 'revoked') return known;
    const revoked = Math.floor(this.#host.wallClock());
    return this.#audited('key.revoked', await this.#change(id, async (old) => ({ ...old, revoked })));
  }

  /** An edit that another replica's overtakes is made again on top of that one. */
  async #change(id: string, edit: (old: KeyRecord) => Promise<KeyRecord>): Promise<KeyRecord> {
    const { ledger, keyring } = this.#host;
    for (let tries = 0; tries < TRIES; tries++) {
      const { status } = await this.get(id);
      const old = keyring.byId.get(id);
      if (!old) throw new Failure('conflict', `the key ${quote(id)} is in the configuration, so change it there`);
      if (status === 'revoked') throw new Failure('conflict', `the key ${quote(id)} was revoked, which is for good`);
      const record = await edit(old.record);
      if (await ledger.ask('putKey', record, old.revision)) return record;
    }
    throw new Failure('conflict', `others keep changing the key ${quote(id)}; try again`);
  }

  async #check(id: string, before: object, patch: object): Promise<Pick<KeyRecord, 'members' | 'expires'>> {
    const { keyring, wallClock, isSecret } = this.#host;
    refuseUnknownRemovals(patch);
    const { expires: end, ...members } = parsed(newKeySchema, patched(before, patch));
    members.token_id ??= id;
    const now = Math.floor(wallClock());
    const expires = typeof end === 'object' ? now + end.ms : end;
    if (expires !== undefined && expires <= now) throw invalidRequest('expires', 'is in the past');
    const shown = SHOWN.find((name) => {
      const text = members[name] ?? '';
      return isSecret(text) || keyring.has(hash('sha256', text));
    });
    if (shown) throw invalidRequest(shown, 'is shown in logs and events, so it must not be a key');
    this.#refuseSharing(id, members);
    if ('models' in patch || 'envelope' in patch || (members.models && 'user_id' in patch)) {
      const { faults } = await callerOf(members, await this.#host.gateway());
      if (faults.length > 0) throw refusalOf(faults);
    }
    return { members, expires };
  }

  #refuseSharing(id: string, members: KeyMembers): void {
    const { keyring, configured, wallClock } = this.#host;
    const stored = [...keyring.byId.values()].flatMap(({ record }) =>
      record.id !== id && statusOf(record, wallClock()) === 'active' ? membersOf(record) : [],
    );
    const others = [...configured.map((key) => ({ ...key, token_id: accountOf(key) })), ...stored];
    if (!others.some((other) => other.token_id === members.token_id && !isRotation(other, members))) return;
    const problem = 'another key is counted under this token_id, and has another user_id, org_id or limits';
    throw new Failure('conflict', `token_id: ${problem}`, { param: 'token_id' });
  }

  /** It resolves when the event is stored and this process goes by the change. */
  async #audited(type: string, record: KeyRecord, changed?: object): Promise<KeyView> {
    const { ledger, emit, actor } = this.#host;
    const { token_id, user_id, org_id, team_id } = membersOf(record);
    const expires = timeText(record.expires);
    emit({ type, severity: 'info', ...actor, key_id: record.id, token_id, user_id, org_id, team_id, expires, changed });
    // The change is made, so its secret must be told even if the database has just gone.
    await Promise.allSettled([ledger.ask('catchUp'), ledger.ask('refresh')]);
    return this.#view(record);
  }

  #view(record: KeyRecord): KeyView {
    const { id, hint, created, expires, revoked } = record;
    const times = { created: timeText(created), expires: timeText(expires), revoked: timeText(revoked) };
    const status = statusOf(record, this.#host.wallClock());
    return { id, source: 'ledger', status, hint, ...times, ...membersOf(record) };
  }
}

/** Removing a misspelt member would change nothing, and leave in force what was meant to go. */
function refuseUnknownRemovals(patch: object): void {
  const { limits } = patch as { limits?: object };
  const levels = [
    ['', patch, newKeySchema],
    ['limits/', limits ?? {}, keyLimitsSchema.unwrap()],
  ] as const;
  for (const [place, members, { shape }] of levels) {
    const known = Object.keys(shape);
    const [stray] = Object.entries(members).find(([name, value]) => value === null && !known.includes(name)) ?? [];
    if (stray) throw invalidRequest(place + stray.slice(0, 100), `is an unknown member${didYouMean(stray, known)}`);
  }
}
