import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { type ChatRequest, lastUserText } from '../chat/request.ts';
import type { PortType } from '../dialects/types.ts';
import { asContent, type Text, type Value } from '../flow/values.ts';
import { Json } from '../json/json.ts';
import { toJson } from '../json/write.ts';
import type { PlainObject, PluginResponse, PortValues } from './define.ts';
import { toPlain } from './plain.ts';
import { ShownRequests } from './requests.ts';

const toolCall = z.looseObject({
  id: z.string(),
  type: z.literal('function').default('function'),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

function responseOf(value: Value): PluginResponse {
  const calls = value instanceof Json ? undefined : value.toolCalls;
  return { text: asContent(value), ...(calls && { toolCalls: toPlain(toJson(calls)) as PlainObject[] }) };
}

/** Carries values across the ports of one call of a plugin. Either way, a value of another type gives undefined. */
export class PortCrossing {
  private readonly callersRequest: ChatRequest;
  private readonly requests = new ShownRequests();
  private readonly responses: Value[] = [];

  constructor(callersRequest: ChatRequest) {
    this.callersRequest = callersRequest;
  }

  show(type: PortType, value: Value): PortValues[PortType] | undefined {
    const [json, text] = value instanceof Json ? [value] : [undefined, value];
    const number = json?.type === 'boolean' ? Number(json.boolean()) : json?.number();
    switch (type) {
      case 'request':
        return this.requests.show(text?.request ?? this.callersRequest);
      case 'response':
        this.responses.push(value);
        return responseOf(value);
      case 'string':
        return text?.text ?? json?.string();
      case 'number':
        return number;
      case 'boolean':
        return number === undefined ? undefined : number !== 0;
    }
  }

  take(type: PortType, value: unknown): Value | undefined {
    if (value === undefined) return undefined;
    switch (type) {
      case 'request': {
        const request = this.requests.take(value);
        return { text: lastUserText(request.messages) ?? '', request };
      }
      case 'response':
        // A model's reply that comes back as it was reaches the caller whole.
        return this.responses.find((shown) => isDeepStrictEqual(responseOf(shown), value)) ?? newResponse(value);
      case 'string':
        return typeof value === 'string' ? toJson(value.toWellFormed()) : undefined;
      case 'number':
        return Number.isFinite(value) ? toJson(value) : undefined;
      case 'boolean':
        return typeof value === 'boolean' ? toJson(value) : undefined;
    }
  }
}

const response = z.strictObject({ text: z.string(), toolCalls: z.array(toolCall).optional() });

function newResponse(value: unknown): Text {
  const parsed = response.safeParse(value);
  if (!parsed.success) throw new TypeError(`a response must be {text, toolCalls?}: ${z.prettifyError(parsed.error)}`);
  const { text, toolCalls } = parsed.data;
  return toolCalls?.length ? { text, toolCalls } : { text };
}
