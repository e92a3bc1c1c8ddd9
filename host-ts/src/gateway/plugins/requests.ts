import { invalidRequest, quote } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { editsOf } from '../../wire/chat/change-message.ts';
import type { NativeRequest } from '../../wire/chat/native-request.ts';
import { pairUp } from '../../wire/chat/pair-edited-values.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import type { PlainObject, PluginRequest } from './define.ts';
import { copyOf, definedEntries, fromPlain, isPlainObject, isWrittenAs, toPlain } from './plain.ts';

type Message = Record<string, unknown>;

const RESERVED_PARAMS = ['model', 'stream', 'messages', 'flow_ir', 'flow_input', 'policy_ir'];

/** How a span would be written after a trip through a plugin that left it alone. */
const respelt = (json: Json) => fromPlain(toPlain(json));

const placeOf = (message: Json) => toJson([message.get('role'), message.get('tool_call_id')]).text();

const originals = new WeakMap<PluginRequest, ChatRequest>();

/** Lets a stock plugin read the request that it was shown just as the other nodes do. */
export const originalOf = (shown: PluginRequest) => originals.get(shown) as ChatRequest;

/** The requests that one call of a plugin was shown, so that what comes back unchanged keeps its bytes. */
export class ShownRequests {
  private readonly requests: ChatRequest[] = [];
  private readonly origins = new Map<unknown, Json>();
  /** Each message as it was before the plugin could edit it. Only a plugin that gives a request needs them. */
  private readonly untouched: Map<Json, PlainObject> | undefined;

  constructor(mayComeBack: boolean) {
    this.untouched = mayComeBack ? new Map() : undefined;
  }

  show(request: ChatRequest): PluginRequest {
    this.requests.push(request);
    const messages = request.messages.map((json, index) => {
      const message = toPlain(json) as PlainObject;
      // It would be taken for the plugin's fault when it came back.
      if (this.untouched && typeof message.role !== 'string')
        throw invalidRequest(`messages/${index}`, 'must be an object with a role');
      this.origins.set(message, json);
      this.untouched?.set(json, copyOf(message));
      return message;
    });
    const params = Object.fromEntries([...request.params].map(([key, json]) => [key, toPlain(json)]));
    const shown = { messages, params };
    originals.set(shown, request);
    return shown;
  }

  take(value: unknown, native: NativeRequest | undefined): ChatRequest {
    if (!isPlainObject(value) || !Array.isArray(value.messages) || !isPlainObject(value.params))
      throw new TypeError('a request must be {messages, params}');
    const params = definedEntries(value.params);
    const [forbidden] =
      definedEntries(value).find(([key]) => key !== 'messages' && key !== 'params') ??
      params.find(([key]) => RESERVED_PARAMS.includes(key)) ??
      [];
    if (forbidden !== undefined) throw new TypeError(`a rewritten request cannot set ${quote(forbidden)}`);
    const shownParams = new Map(this.requests.toReversed().flatMap((request) => [...request.params]));
    return {
      messages: this.takeMessages(value.messages, native),
      params: keepingUnchanged(params, shownParams),
      native,
    };
  }

  private takeMessages(given: unknown[], native: NativeRequest | undefined): Json[] {
    const messages = Array.from(given, (message, index) => {
      if (isPlainObject(message) && typeof message.role === 'string') return message;
      throw new TypeError(`message ${index} must be an object with a role`);
    });
    const origins = this.originsOf(messages);
    const twins = this.twinsOf(messages.filter((_, index) => !origins[index]));
    const asEdit = editsOf(native);
    return messages.map((message, index) => {
      const origin = origins[index];
      const same = origin
        ? isWrittenAs(message, this.untouched?.get(origin)) && origin
        : twins.size > 0 && twins.get(fromPlain(message).text());
      return same || asEdit(toJson(keepingUnchanged(definedEntries(message), origin?.members())), origin);
    });
  }

  /** A plugin may edit messages in place, copy them or move them, so a copy is known by its content. */
  private originsOf(messages: Message[]): (Json | undefined)[] {
    const known = messages.map((message) => this.origins.get(message));
    const taken = new Set(known);
    const open = taken.has(undefined) ? [...new Set(this.origins.values())].filter((json) => !taken.has(json)) : [];
    if (open.length === 0) return known;
    const copies = messages.filter((_, index) => !known[index]).map(fromPlain);
    const pairs = pairUp(open.map(respelt), copies, placeOf).values();
    return known.map((origin) => origin ?? open[pairs.next().value ?? -1]);
  }

  /** The shown messages that these new ones may repeat, by their spelling. */
  private twinsOf(added: Message[]): Map<string, Json> {
    const roles = new Set(added.map(({ role }) => role));
    const alike =
      roles.size > 0 ? [...this.origins.values()].filter((json) => roles.has(json.get('role')?.string())) : [];
    return new Map(alike.map((json) => [respelt(json).text(), json]));
  }
}

function keepingUnchanged(members: [string, unknown][], shown?: ReadonlyMap<string, Json>): Map<string, Json> {
  return new Map(
    members.map(([key, value]) => {
      const before = shown?.get(key);
      return [key, before && isWrittenAs(value, toPlain(before)) ? before : fromPlain(value)];
    }),
  );
}
