import type { Job } from '../gateway/job.ts';
import type { Settings } from '../gateway/settings.ts';
import type { Soon, Store } from '../store/types.ts';

export class Limiter {
  readonly store: Store | undefined;

  constructor(store: Store | undefined) {
    this.store = store;
  }

  /** Admits a request before its body is read, or throws the Failure that refuses it. */
  enter(_job: Job, _settings: Settings): Soon<{ leave(): void } | undefined> {
    return undefined;
  }
}
