import { Failure } from '../../base/errors.ts';
import type { Soon } from '../../base/soon.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { Caller } from '../../gateway/settings.ts';
import type { KeyRecord, StoredKey } from '../../ops/ledger/types.ts';
import { callerOf, type KeyMembers } from '../config/keys.ts';

export type KeyStatus = 'active' | 'expired' | 'revoked';

export function statusOf({ revoked, expires = Infinity }: KeyRecord, now: number): KeyStatus {
  if (revoked !== undefined) return 'revoked';
  return now < expires ? 'active' : 'expired';
}

export const membersOf = ({ members }: KeyRecord) => members as KeyMembers & { token_id: string };

/** The keys in the ledger, as this process last read them. Revoked ones stay, so a gateway that had keys stays closed. */
export class Keyring {
  readonly byId = new Map<string, StoredKey>();
  readonly users = new Set<string>();
  readonly #byDigest = new Map<string, KeyRecord>();
  /** A key's list of models means offers, so it is read anew, when first used, under each version of the settings. */
  readonly #callers = new WeakMap<Gateway, WeakMap<KeyRecord, Soon<Caller>>>();

  learn(keys: readonly StoredKey[]): void {
    for (const key of keys) {
      const { record } = key;
      for (const digest of digestsOf(this.byId.get(record.id)?.record)) this.#byDigest.delete(digest);
      for (const digest of digestsOf(record)) this.#byDigest.set(digest, record);
      this.byId.set(record.id, key);
      const { user_id } = membersOf(record);
      if (user_id) this.users.add(user_id);
    }
  }

  has(digest: string): boolean {
    return this.#byDigest.has(digest);
  }

  /** Undefined for a key that is not known. One that is known but no longer holds is refused. */
  find(digest: string, gateway: Gateway): Soon<Caller> | undefined {
    const record = this.#byDigest.get(digest);
    if (!record) return undefined;
    const now = gateway.runtime.wallClock();
    const status = statusOf(record, now);
    if (status !== 'active')
      throw new Failure('invalid_api_key', `this key ${status === 'expired' ? 'has expired' : 'was revoked'}`);
    if (digest !== record.digest && now >= (record.former?.until ?? 0))
      throw new Failure('invalid_api_key', 'this key was replaced by a new one');
    return this.#callers.get(gateway)?.get(record) ?? this.#compile(record, gateway);
  }

  #compile(record: KeyRecord, gateway: Gateway): Promise<Caller> {
    const callers = this.#callers.get(gateway) ?? new WeakMap<KeyRecord, Soon<Caller>>();
    const caller = callerOf(membersOf(record), gateway).then(({ caller }) => {
      // A model that has left the configuration only narrows the list, but an envelope must never just lapse.
      if (!caller)
        throw new Failure('blocked', "this key's envelope does not fit the gateway's configuration any more");
      callers.set(record, caller);
      return caller;
    });
    this.#callers.set(gateway, callers.set(record, caller));
    return caller;
  }
}

const digestsOf = (record: KeyRecord | undefined) =>
  [record?.digest, record?.former?.digest].filter((digest) => digest !== undefined);
