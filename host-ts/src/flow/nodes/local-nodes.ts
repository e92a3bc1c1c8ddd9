/** The routing nodes that call nobody. */

import { Failure, nodeFailed, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { ContextFact, LocalNode } from '../../ir/routing-nodes.ts';
import { type ChatRequest, lastUserText } from '../../wire/chat/request.ts';
import { findsElsewhere } from '../guards/accusing.ts';
import { type Facts, type RoutingEffects, WEEKDAYS } from '../routing-effects.ts';
import { asJson, type Value } from '../values.ts';
import { holds } from './conditions.ts';
import type { Readings } from './message-readings.ts';
import { excerpt, fill, inspect, withOneSystemMessage, withPromptTemplate, withSystemPrompt } from './request-nodes.ts';

const DEFAULT_BLOCK_MESSAGE = 'This request was blocked.';
const BUCKETS = 10_000;

type Evaluator = (
  inputs: readonly Value[],
  context: { effects: { routing: RoutingEffects }; readings: Readings },
) => Value;
type NodeOf<Kind> = Extract<LocalNode, { kind: Kind }>;

export function requestOf(input: Value | undefined, effects: RoutingEffects): ChatRequest {
  return (input instanceof Json ? undefined : input?.request) ?? effects.request;
}

const typed = (value: string | number | boolean) => toJson(typeof value === 'string' ? value.toWellFormed() : value);

/** `accuses` is for a condition that can bring a block about. */
export function localEvaluator(node: LocalNode, { accuses = false } = {}): Evaluator {
  switch (node.kind) {
    case 'const': {
      const value = new Json(Buffer.from(node.value));
      return () => value;
    }
    case 'context': {
      const { fact, timezone = 'UTC' } = node;
      return (_, { effects: { routing } }) =>
        (fact === 'requested_model' && routing.requested) || typed(contextFact(fact, timezone, routing.facts));
    }
    case 'sample': {
      const { key, salt = '' } = node;
      if (key === 'random')
        return (_, { effects }) => typed(Math.floor(effects.routing.facts.draw(node) * BUCKETS) / 100);
      return (_, { effects: { routing } }) => {
        const id = key === 'session' ? routing.conversation.id : routing.facts[key === 'user' ? 'user_id' : 'token_id'];
        return typed(bucketOf(`${id ?? ''}|${salt}`) / 100);
      };
    }
    case 'inspect': {
      const { fact } = node;
      return ofRequest((request, effects) =>
        typed(inspect(fact, fact === 'input_tokens' ? withOwnTexts(request, effects) : request, effects.facts)),
      );
    }
    case 'condition': {
      const { when } = node;
      const readsAllText = when.type === 'messageContent' && when.scope === 'any';
      return ofRequest((request, effects, readings) => {
        if (holds(when, readsAllText ? withOwnTexts(request, effects) : request, effects.facts, readings))
          return typed(true);
        const guards = accuses && when.type === 'messageContent' && effects.guards;
        return typed(!!guards && findsElsewhere(when, request, guards, readings));
      });
    }
    case 'excerpt': {
      const { max_chars: maxChars, include_history: withHistory } = node;
      return ofRequest((request, effects) => ({
        text: excerpt(withHistory ? withOwnTexts(request, effects) : request, maxChars, withHistory),
      }));
    }
    case 'rewrite':
      return rewriter(node);
    case 'respond':
      return ofRequest((request, { facts }) => ({
        text: fill(node.response_template, /(\{\{\.(?:User|LastMessage)\}\})/, {
          '{{.User}}': () => facts.display_name || facts.user_id || '',
          '{{.LastMessage}}': () => lastUserText(request.messages) ?? '',
        }),
      }));
    case 'block':
      return (inputs, { effects }) => {
        if (!isTrue(inputs[1])) return inputs[0] as Value;
        const message = node.message ?? DEFAULT_BLOCK_MESSAGE;
        effects.routing.emit({ type: 'request.blocked', node, message });
        throw new Failure('blocked', message);
      };
    case 'trace':
      return tracer(node);
    case 'port':
      return (inputs) => {
        const first = inputs[0] as Value;
        const value = first instanceof Json ? first.get(node.port) : first.ports?.get(node.port);
        if (value) return value;
        throw nodeFailed(`its input has no port ${quote(node.port)}`);
      };
  }
}

function ofRequest(read: (request: ChatRequest, effects: RoutingEffects, readings: Readings) => Value): Evaluator {
  return (inputs, { effects: { routing }, readings }) => read(requestOf(inputs[0], routing), routing, readings);
}

/** A guard that reads system messages also reads what a caller can put in their place. */
function withOwnTexts(request: ChatRequest, effects: RoutingEffects): ChatRequest {
  const own = effects.ownMessages;
  return own ? { ...request, messages: [...own, ...request.messages] } : request;
}

function rewriter({ system_prompt: content, prompt_template: template, append, merge }: NodeOf<'rewrite'>): Evaluator {
  const system = content === undefined ? undefined : toJson({ role: 'system', content });
  return ofRequest((request) => {
    let { messages } = request;
    if (system) messages = merge ? withOneSystemMessage(request, system) : withSystemPrompt(messages, system, append);
    const filled = template === undefined ? { messages } : withPromptTemplate(messages, template);
    const text = filled.text ?? lastUserText(filled.messages) ?? '';
    return { text, request: { ...request, messages: filled.messages } };
  });
}

function tracer(node: NodeOf<'trace'>): Evaluator {
  const { conditional, severity = 'info', ports: names = [] } = node;
  return (inputs, { effects }) => {
    if (!conditional || isTrue(inputs.at(-1))) {
      const ports = names.map((name, at) => ({ name, value: asJson(inputs[at + 1] as Value) }));
      effects.routing.emit({ type: 'pipeline.trace', node, severity, ports });
    }
    return inputs[0] as Value;
  };
}

/** Anything but a boolean or a number is an error, so that a guard never passes on a guess. */
function isTrue(condition: Value | undefined): boolean {
  const value = condition instanceof Json ? (condition.boolean() ?? condition.number()) : undefined;
  if (value === undefined) throw new Failure('wrong_type', 'its condition is neither a boolean nor a number');
  return Boolean(value);
}

function contextFact(fact: ContextFact, timezone: string, facts: Facts): string | number | boolean {
  if (fact !== 'hour' && fact !== 'weekday' && fact !== 'is_weekend') return facts[fact] ?? '';
  const { minute, weekday } = facts.localTime(timezone);
  if (fact === 'hour') return minute / 60;
  return fact === 'weekday' ? (WEEKDAYS[weekday] as string) : weekday >= 5;
}

/** 64-bit FNV-1a, in two halves since BigInt is slow, modulo the number of buckets. */
function bucketOf(text: string): number {
  let high = 0xcbf29ce4;
  let low = 0x84222325;
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at++) {
    // The prime is 2^40 + 0x1b3.
    low = (low ^ (bytes[at] as number)) >>> 0;
    const product = low * 0x1b3;
    high = (Math.imul(high, 0x1b3) + (low << 8) + Math.floor(product / 2 ** 32)) >>> 0;
    low = product >>> 0;
  }
  return ((high % BUCKETS) * (2 ** 32 % BUCKETS) + low) % BUCKETS;
}
