/** The routing nodes that call nobody. */
import { type ChatRequest, lastUserText } from '../chat/request.ts';
import type { ContextFact, LocalNode } from '../core/routing-nodes.ts';
import { Failure, quote } from '../errors.ts';
import { Json } from '../json/json.ts';
import { toJson } from '../json/write.ts';
import { holds } from './conditions.ts';
import { excerpt, fill, inspect, withPromptTemplate, withSystemPrompt } from './request-nodes.ts';
import type { Facts, RoutingEffects } from './routing-effects.ts';
import { asJson, nodeFailed, type Value } from './values.ts';

const DEFAULT_BLOCK_MESSAGE = 'This request was blocked.';
const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const BUCKETS = 10_000;

const constants = new WeakMap<LocalNode, Json>();

/** What a node always makes the same, made once for each plan. */
function constantOf(node: LocalNode, make: () => Json): Json {
  let value = constants.get(node);
  if (!value) {
    value = make();
    constants.set(node, value);
  }
  return value;
}

export function requestOf(input: Value | undefined, effects: RoutingEffects): ChatRequest {
  return (input instanceof Json ? undefined : input?.request) ?? effects.request;
}

const typed = (value: string | number | boolean) => toJson(typeof value === 'string' ? value.toWellFormed() : value);

export function evaluateLocal(node: LocalNode, inputs: readonly Value[], effects: RoutingEffects): Value {
  const first = inputs[0] as Value;
  const request = requestOf(first, effects);
  switch (node.kind) {
    case 'const':
      return constantOf(node, () => new Json(Buffer.from(node.value)));
    case 'context':
      if (node.fact === 'requested_model' && effects.requested) return effects.requested;
      return typed(contextFact(node.fact, node.timezone ?? 'UTC', effects.facts));
    case 'sample': {
      const { facts } = effects;
      if (node.key === 'random') return typed(Math.floor(facts.draw(node) * BUCKETS) / 100);
      return typed(
        bucketOf(`${(node.key === 'user' ? facts.user_id : facts.token_id) ?? ''}|${node.salt ?? ''}`) / 100,
      );
    }
    case 'inspect':
      return typed(inspect(node.fact, request, effects.facts));
    case 'condition':
      return typed(holds(node.when, request, effects.facts));
    case 'excerpt':
      return { text: excerpt(request, node.max_chars, node.include_history) };
    case 'rewrite': {
      let { messages } = request;
      const { system_prompt: content, prompt_template: template } = node;
      if (content !== undefined)
        messages = withSystemPrompt(
          messages,
          constantOf(node, () => toJson({ role: 'system', content })),
          node.append,
        );
      if (template !== undefined) messages = withPromptTemplate({ ...request, messages }, template);
      return { text: lastUserText(messages) ?? '', request: { ...request, messages } };
    }
    case 'respond':
      return {
        text: fill(node.response_template, /(\{\{\.(?:User|LastMessage)\}\})/, {
          '{{.User}}': () => effects.facts.display_name || effects.facts.user_id || '',
          '{{.LastMessage}}': () => lastUserText(request.messages) ?? '',
        }),
      };
    case 'block': {
      if (!isTrue(inputs[1])) return first;
      const message = node.message ?? DEFAULT_BLOCK_MESSAGE;
      effects.emit({ type: 'request.blocked', node, message });
      throw new Failure('blocked', message);
    }
    case 'trace': {
      if (node.conditional && !isTrue(inputs.at(-1))) return first;
      const ports = new Map((node.ports ?? []).map((name, at) => [name, asJson(inputs[at + 1] as Value)]));
      effects.emit({ type: 'pipeline.trace', node, severity: node.severity ?? 'info', ports });
      return first;
    }
    case 'port': {
      const value = first instanceof Json ? first.get(node.port) : first.ports?.get(node.port);
      if (value) return value;
      throw nodeFailed(`its input has no port ${quote(node.port)}`);
    }
  }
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
  for (const byte of Buffer.from(text)) {
    // The prime is 2^40 + 0x1b3.
    low = (low ^ byte) >>> 0;
    const product = low * 0x1b3;
    high = (Math.imul(high, 0x1b3) + (low << 8) + Math.floor(product / 2 ** 32)) >>> 0;
    low = product >>> 0;
  }
  return ((high % BUCKETS) * (2 ** 32 % BUCKETS) + low) % BUCKETS;
}
