import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Failure } from '../errors.ts';
import type { Caller, Settings } from '../gateway/settings.ts';
import type { Endpoint } from './endpoint.ts';

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?$/i;

export function isLoopback(host: string): boolean {
  return host === '::1' || LOOPBACK.test(host);
}

/** Wherever the vendors' SDKs put it. */
function keyIn(headers: IncomingHttpHeaders, query: string): string | undefined {
  const key = headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers['api-key'];
  if (key) return String(key);
  return (
    /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? new URLSearchParams(query).get('key') ?? undefined
  );
}

/** Finds the caller by key. Without keys, only programs on this machine may call, and no web page but our own. */
export function identify(headers: IncomingHttpHeaders, query: string, { callers }: Settings): Caller {
  if (callers.size === 0) {
    const { host = 'localhost', origin } = headers;
    if (isLoopback(host) && (origin === undefined || origin === `http://${host}`)) return {};
    throw new Failure('blocked', 'this gateway has no keys, so it refuses requests with a foreign Host or Origin');
  }
  const key = keyIn(headers, query);
  // Looking up a digest takes a time that says nothing about the key.
  const caller = key === undefined ? undefined : callers.get(hash('sha256', key));
  if (caller) return caller;
  throw new Failure(
    'invalid_api_key',
    key === undefined ? 'send a key as "Authorization: Bearer KEY"' : 'this key is not known',
  );
}

export function authorize(_endpoint: Endpoint, _caller: Caller, _settings: Settings): void {}
