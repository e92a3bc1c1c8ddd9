import type { ChatRequest } from '../chat/request.ts';
import { quote } from '../errors.ts';
import type { Json } from '../json/json.ts';
import { toJson } from '../json/write.ts';
import type { PlainObject, PluginRequest } from './define.ts';
import { definedEntries, fromPlain, isPlainObject, toPlain } from './plain.ts';

const RESERVED_PARAMS = ['model', 'stream', 'messages', 'flow_ir', 'flow_input', 'policy_ir'];

/** How a span would be written after a trip through a plugin that left it alone. */
const respelt = (json: Json) => fromPlain(toPlain(json)).text();

/** The requests that one call of a plugin was shown, so that what comes back unchanged keeps its bytes. */
export class ShownRequests {
  private readonly requests: ChatRequest[] = [];
  private readonly origins = new Map<unknown, Json>();

  show(request: ChatRequest): PluginRequest {
    this.requests.push(request);
    const messages = request.messages.map((json) => {
      const message = toPlain(json) as PlainObject;
      this.origins.set(message, json);
      return message;
    });
    return { messages, params: Object.fromEntries([...request.params].map(([key, json]) => [key, toPlain(json)])) };
  }

  take(value: unknown): ChatRequest {
    if (!isPlainObject(value) || !Array.isArray(value.messages) || !isPlainObject(value.params))
      throw new TypeError('a request must be {messages, params}');
    const params = definedEntries(value.params);
    const [forbidden] =
      definedEntries(value).find(([key]) => key !== 'messages' && key !== 'params') ??
      params.find(([key]) => RESERVED_PARAMS.includes(key)) ??
      [];
    if (forbidden !== undefined) throw new TypeError(`a rewritten request cannot set ${quote(forbidden)}`);
    const shownParams = new Map(this.requests.toReversed().flatMap((request) => [...request.params]));
    return { messages: this.takeMessages(value.messages), params: keepingUnchanged(params, shownParams) };
  }

  /** Messages are known by their content, since a plugin may edit them in place, copy them or move them. */
  private takeMessages(messages: unknown[]): Json[] {
    const texts = new Map(this.requests.flatMap((request) => request.messages.map((json) => [json, respelt(json)])));
    const byText = new Map([...texts].map(([json, text]) => [text, json]));
    return Array.from(messages, (message, index) => {
      if (!isPlainObject(message) || typeof message.role !== 'string')
        throw new TypeError(`message ${index} must be an object with a role`);
      const text = fromPlain(message).text();
      const origin = this.origins.get(message) ?? this.requests[0]?.messages[index];
      if (origin && texts.get(origin) === text) return origin;
      return byText.get(text) ?? toJson(keepingUnchanged(definedEntries(message), origin?.members()));
    });
  }
}

function keepingUnchanged(members: [string, unknown][], shown?: ReadonlyMap<string, Json>): Map<string, Json> {
  return new Map(
    members.map(([key, value]) => {
      const json = fromPlain(value);
      const before = shown?.get(key);
      return [key, before && respelt(before) === json.text() ? before : json];
    }),
  );
}
