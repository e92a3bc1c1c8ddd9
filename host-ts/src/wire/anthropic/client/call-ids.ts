import type { Json } from '../../../base/json/json.ts';
import { outlineOf } from '../../chat/converted-message.ts';
import { newId } from '../../chat/reply.ts';

/** Gives the id under which a client is told of a provider's tool call. */
export type CallIds = (id: string | undefined) => string;

/** Some servers number each answer's calls anew. Claude Code ignores a call whose id it has seen, and asks again for ever. */
export function idsUnusedIn(messages: readonly Json[]): CallIds {
  let used: Set<string> | undefined;
  return (given) => {
    used ??= new Set(messages.flatMap((message) => outlineOf(message).calls.map(({ id }) => id)));
    const id = given && !used.has(given) ? given : newId('call');
    used.add(id);
    return id;
  };
}
