import { isDeepStrictEqual } from 'node:util';
import type { Account } from '../../base/account.ts';
import { Json, sizeOf } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { Text, Value } from '../../flow/values.ts';
import { type ChatRequest, lastUserText } from '../../wire/chat/request.ts';
import type { PortValues } from './define.ts';
import type { PortType } from './port-types.ts';
import { ShownRequests } from './requests.ts';
import { showResponse, takeResponse } from './responses.ts';

/** A request as plain values, and what the plugin makes of them. */
const COPIES_SHOWN = 2;
const BYTES_PER_MESSAGE = 256;

/** Carries values across the ports of one call of a plugin. Either way, a value of another type gives undefined. */
export class PortCrossing {
  private readonly callersRequest: ChatRequest;
  private readonly requests: ShownRequests;
  private readonly responses: Value[] = [];
  private readonly account: Account;
  private heldBytes = 0;

  constructor(callersRequest: ChatRequest, givesRequest: boolean, account: Account) {
    this.account = account;
    this.callersRequest = callersRequest;
    this.requests = new ShownRequests(givesRequest);
  }

  show(type: PortType, value: Value): PortValues[PortType] | undefined {
    const [json, text] = value instanceof Json ? [value] : [undefined, value];
    const number = json?.type === 'boolean' ? Number(json.boolean()) : json?.number();
    switch (type) {
      case 'request':
        return this.showRequest(text?.request ?? this.callersRequest);
      case 'response':
        this.responses.push(value);
        return showResponse(value);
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
        const request = this.requests.take(value, this.callersRequest.native);
        return { text: lastUserText(request.messages) ?? '', request };
      }
      case 'response':
        // A model's reply that comes back as it was reaches the caller whole.
        return (
          this.responses.find((shown) => isDeepStrictEqual(showResponse(shown), value)) ??
          takeResponse(value, this.responses[0] as Text | undefined)
        );
      case 'string':
        return typeof value === 'string' ? toJson(value.toWellFormed()) : undefined;
      case 'number':
        return Number.isFinite(value) ? toJson(value) : undefined;
      case 'boolean':
        return typeof value === 'boolean' ? toJson(value) : undefined;
    }
  }

  release(): void {
    if (this.heldBytes > 0) this.account.release(this.heldBytes);
  }

  private showRequest(request: ChatRequest): PortValues['request'] {
    const { messages, params } = request;
    const bytes = COPIES_SHOWN * (sizeOf(messages) + sizeOf(params.values())) + BYTES_PER_MESSAGE * messages.length;
    this.account.hold(bytes);
    this.heldBytes += bytes;
    return this.requests.show(request);
  }
}
