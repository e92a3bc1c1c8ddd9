/** The two ends of a flow in a chat request: its input, and the completion that carries its result. */

import { Failure } from '../../base/errors.ts';
import { extended } from '../../base/extended.ts';
import { Json } from '../../base/json/json.ts';
import { typedMember } from '../../base/json/typed-member.ts';
import { Quoted, toJson } from '../../base/json/write.ts';
import { billOf } from '../../flow/node-run.ts';
import type { FlowRun } from '../../flow/scheduler.ts';
import { asContent, type Generation, type Text, type Value } from '../../flow/values.ts';
import type { FlowPlan } from '../../ir/plan.ts';
import { givesJson } from '../../ir/plan-walk.ts';
import { type ChatReply, completionHead, type Message, replyOf, textOf, toolCallsOf } from '../../wire/chat/reply.ts';
import { type ChatRequest, lastUserText } from '../../wire/chat/request.ts';
import { readUsage, type Usage, writeUsage } from '../../wire/chat/usage.ts';

/** A typed input makes any flow typed, and so puts its document under the bounds of a typed value. */
export function checkTypedFlow(plan: FlowPlan, document: Json | undefined): void {
  if (document && !plan.typed) typedMember('flow_ir', document, 'invalid_flow');
}

export function isFlowInput({ type }: Json): boolean {
  return type === 'object' || type === 'array' || type === 'string';
}

export function readFlowInput(value: Json): Json {
  if (isFlowInput(value)) return typedMember('flow_input', value, 'invalid_flow');
  throw new Failure('invalid_flow', 'flow_input must be an object, array or string', { param: 'flow_input' });
}

/** The input of a flow that was given none. It is decoded only if a node reads it, and most routes have none that does. */
export class LastUserText implements Text {
  readonly messages: readonly Json[];
  #text: string | undefined;

  constructor({ messages }: ChatRequest) {
    this.messages = messages;
  }

  get text(): string {
    this.#text ??= lastUserText(this.messages) ?? '';
    return this.#text;
  }
}

/** There is no reply when the answer was streamed. */
export function generationOf(reply: ChatReply | undefined, forwarded = false): Generation {
  const choice = reply?.completion.choices?.[0];
  const message = choice?.message;
  return {
    text: textOf(message),
    toolCalls: toolCallsOf(message),
    finishReason: choice?.finish_reason ?? null,
    reply,
    forwarded,
  };
}

/** A forwarded reply counts only its own call, and leaves out classifiers and failed attempts. */
export function withUsage(reply: ChatReply, total: Usage | undefined): ChatReply {
  const own = readUsage(reply.completion.usage);
  if (!total || (total.input === own?.input && total.output === own?.output)) return reply;
  const usage = writeUsage(total);
  return extended(replyOf(new Map<string, unknown>(reply.json.members()).set('usage', usage)), {
    native: reply.native,
  });
}

/** Undefined when the last node has streamed the result. */
export function flowReply({ last, nodes }: FlowRun, result: Value, model: string): ChatReply | undefined {
  if ((result as Generation).forwarded) return (result as Generation).reply;
  // Only a model that answered last speaks to the caller, tool calls included.
  const spoke = last.node.kind === 'llm' && last.status === 'ok' && !givesJson(last.node);
  const reply = spoke ? (result as Generation).reply : undefined;
  if (spoke && !reply) return undefined;
  const usage = writeUsage(billOf(nodes).usage ?? { cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0, reasoning: 0 });
  const head = completionHead(model);
  const spoken = reply?.json.get('choices')?.items()[0];
  if (reply && spoken)
    return {
      json: toJson(extended(head, { choices: [spoken], usage })),
      completion: extended(head, { choices: reply.completion.choices?.slice(0, 1), usage }),
      native: reply.native,
    };
  const saying = (message: Message) =>
    extended(head, { choices: [{ index: 0, message, logprobs: null, finish_reason: 'stop' }], usage });
  const content = result instanceof Json ? new Quoted(result) : result.text;
  let text: string | undefined;
  return {
    json: toJson(saying({ role: 'assistant', content, refusal: null })),
    completion: saying({
      role: 'assistant',
      // A client of Chat Completions is sent the bytes, so a large value is decoded only for the others.
      get content() {
        text ??= asContent(result);
        return text;
      },
      refusal: null,
    }),
    native: reply?.native,
  };
}
