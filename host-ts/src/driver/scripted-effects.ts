import { z } from 'zod';
import type { LlmNode } from '../core/types.ts';
import { type ErrorCode, Failure } from '../errors.ts';
import type { Effects, NodeCall, Turn } from '../flow/effects.ts';
import { type Generation, rejectedReply } from '../flow/values.ts';
import { JsonError } from '../json/error.ts';
import { Json } from '../json/json.ts';
import type { DecisionRequest } from '../providers/types.ts';

const toolCall = z.looseObject({ function: z.looseObject({ name: z.string(), arguments: z.string().optional() }) });
const reply = z.looseObject({
  text: z.string().nullish(),
  finish_reason: z.string().nullish(),
  tool_calls: z.array(toolCall).nullish(),
  answers: z.string().nullish(),
});
export const repliesSchema = z.record(z.string(), reply).optional();

type Reply = z.output<typeof reply>;

/** Stands in for the providers with the `replies` of a `run` request. */
export class ScriptedEffects implements Effects {
  /** What each node sent, by its label. */
  readonly calls = new Map<string, string>();
  private readonly replies: ReadonlyMap<string, Reply>;

  constructor(replies: z.output<typeof repliesSchema>) {
    this.replies = new Map(Object.entries(replies ?? {}));
  }

  async generate({ node }: NodeCall<LlmNode>, prompt: string): Promise<Generation> {
    const { text, tool_calls: toolCalls, finish_reason: finishReason } = this.call(node.label, prompt);
    return { text: text ?? '', toolCalls: toolCalls ?? undefined, finishReason: finishReason ?? 'stop' };
  }

  async decide({ node }: NodeCall, { state }: DecisionRequest): Promise<Json> {
    if (node.kind !== 'decision') throw new Failure('unknown', 'routing has no scripted reply');
    const { answers } = this.call(node.label, state.text());
    try {
      return Json.parse(answers ?? '');
    } catch (error) {
      throw error instanceof JsonError ? rejectedReply(error.message) : error;
    }
  }

  recentTurns(): Turn[] {
    return [];
  }

  private call(label: string, sent: string): Reply {
    this.calls.set(label, sent);
    const scripted = this.replies.get(label);
    if (scripted && (scripted.error ?? false) === false) return scripted;
    throw new Failure(
      typeof scripted?.error === 'string' ? (scripted.error as ErrorCode) : 'unknown',
      'the scripted call failed',
    );
  }
}
