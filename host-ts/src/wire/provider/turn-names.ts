/** Names for the answers that called tools, under which a later turn of the same conversation finds what was kept. */
import { createHash, type Hash } from 'node:crypto';
import type { Json } from '../../base/json/json.ts';
import { withMember } from '../../base/json/write.ts';
import { outlineOf } from '../chat/converted-message.ts';
import { partsOf } from '../chat/parts.ts';
import type { ToolCall } from '../chat/reply.ts';

/** An answer's first tool call. */
export type FirstCall = Pick<ToolCall, 'id' | 'function'>;

const MIN_RANDOM_CHARS = 20;

/** A digest of a conversation's start. Cache marks may move. */
export class Prefix {
  private readonly hash: Hash = createHash('sha256');
  private readonly messages: readonly Json[];
  private length = 0;

  constructor(messages: readonly Json[], before: readonly (Json | undefined)[] = []) {
    this.messages = messages;
    for (const value of before) this.add(value);
  }

  /** Of the first `length` messages, which may only grow. */
  digest(length: number): string {
    for (const message of this.messages.slice(this.length, length)) {
      this.add(message.get('role'));
      for (const part of partsOf(message)) {
        if (part.type !== 'text') this.add(withMember(part.source, 'cache_control', undefined));
        else if (!part.text.is('')) this.add(part.text);
      }
      for (const call of message.get('tool_calls')?.items() ?? []) this.add(call.get('function'));
    }
    this.length = length;
    return this.hash.copy().digest('base64');
  }

  private add(value: Json | undefined): void {
    if (value) this.hash.update(value.raw());
  }
}

/** Others, such as "call_0" and Kimi's "functions.get_weather:0", recur, and so need all that came before them too. */
function isRandom(id: string, tool = ''): boolean {
  return id.length - (id.includes(tool) ? tool.length : 0) >= MIN_RANDOM_CHARS;
}

/** For the answer that is being made to these messages. */
export function nameOfNextTurn(messages: readonly Json[], { id = '', function: tool }: FirstCall): string {
  return isRandom(id, tool?.name) ? id : `${id} ${new Prefix(messages).digest(messages.length)}`;
}

/** Names are asked for twice, to load and to restore, and digests are worth keeping in between. */
const digested = new WeakMap<readonly Json[], ReadonlyMap<Json, string>>();

/** For each of these messages that has tool calls. */
export function namesOfTurns(messages: readonly Json[]): ReadonlyMap<Json, string> {
  const known = digested.get(messages);
  if (known) return known;
  const names = new Map<Json, string>();
  let prefix: Prefix | undefined;
  messages.forEach((message, at) => {
    const [call] = outlineOf(message).calls;
    if (!call) return;
    if (isRandom(call.id, call.name)) names.set(message, call.id);
    else {
      prefix ??= new Prefix(messages);
      names.set(message, `${call.id} ${prefix.digest(at)}`);
    }
  });
  if (prefix) digested.set(messages, names);
  return names;
}
