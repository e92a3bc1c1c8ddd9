/** A client's own wire format, kept beside the internal one so that a provider of that format loses nothing. */
import type { Failure } from '../errors.ts';
import type { Json } from '../json/json.ts';
import type { ChatRequest } from './request.ts';

/** Something that the conversion left out and that would change the answer. */
export interface Loss {
  failure: Failure;
  /** The converted message or parameter that it belongs to. Without one, it belongs to the whole request. */
  within?: Json;
}

export interface NativeRequest {
  /** The `api` of the adapter that can take it as it is. */
  api: string;
  /** The body, less the model, the stream flag and our own members. */
  members: ReadonlyMap<string, Json>;
  headers: Readonly<Record<string, string>>;
  /** The request as first converted. Whatever is still the very same object has not been changed since. */
  converted: Pick<ChatRequest, 'messages' | 'params'>;
  losses: readonly Loss[];
}

/** One event of a provider's stream, as it came. */
export interface NativeEvent {
  name: string | undefined;
  data: string;
}

/** For a request that is about to go to a provider of another format. */
export function refuseLosses({ native, messages, params }: ChatRequest): void {
  if (!native?.losses.length) return;
  const kept = new Set([...messages, ...params.values()]);
  const loss = native.losses.find(({ within }) => !within || kept.has(within));
  if (loss) throw loss.failure;
}

/** The parameters that a node, transform or plugin has set, changed or removed. */
export function changedParams({ params }: ChatRequest, { converted }: NativeRequest): Set<string> {
  const names = [...params.keys(), ...converted.params.keys()];
  return new Set(names.filter((name) => params.get(name) !== converted.params.get(name)));
}
