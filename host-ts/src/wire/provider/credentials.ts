import type { HttpRequest } from '../../base/http.ts';
import type { Soon } from '../../base/soon.ts';

/** How a provider learns who we are. */
export interface Credentials {
  /** Gets each finished request, so that it can sign one. It throws a Failure when it has nothing to give. */
  authorize(request: HttpRequest): Soon<HttpRequest>;
  /** What must never be shown. It is the same list for as long as its content is the same. */
  readonly secrets: readonly string[];
}

export const NO_CREDENTIALS: Credentials = { authorize: (request) => request, secrets: [] };

/** A fixed key, sent in `headers` unless the operator has set those. */
export function keyCredentials(key: string, headers: Readonly<Record<string, string>>): Credentials {
  // Most requests have the provider's fixed headers and no others.
  let last = { given: {}, merged: headers };
  return {
    authorize(request) {
      const given = request.headers;
      if (given !== last.given) last = { given, merged: { ...headers, ...given } };
      return { ...request, headers: last.merged };
    },
    secrets: [key],
  };
}
