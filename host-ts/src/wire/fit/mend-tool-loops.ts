/** Mends a history in which a cancelled or failed turn parted tool calls from their results. */
import { NO_CALLS, type Outline } from '../chat/outline.ts';
import type { Draft } from './draft.ts';
import { newTurn, retold, type Turn } from './turn.ts';

const NO_RESULT = 'No result was recorded for this call.';

function isSound(turns: readonly Turn[], joinsAnswers: boolean): boolean {
  let calls = NO_CALLS;
  let answered = 0;
  let joined: Outline['calls'][number][] | undefined;
  for (let at = 0; at < turns.length; at++) {
    const { outline } = turns[at] as Turn;
    if (joinsAnswers && outline.role === 'assistant' && answered === 0) {
      joined ??= [...calls];
      calls = joined;
      for (const call of outline.calls) joined.push(call);
    } else if (outline.answers === undefined) {
      if (answered < calls.length) return false;
      calls = outline.calls;
      joined = undefined;
      answered = 0;
    } else if (calls[answered++]?.id !== outline.answers) return false;
  }
  return answered === calls.length;
}

/** Whether a call has no result at all, or a result no call. */
export function hasStrays(turns: readonly Turn[]): boolean {
  const called = new Set(turns.flatMap(({ outline }) => outline.calls.map(({ id }) => id)));
  const answered = new Set(turns.flatMap(({ outline }) => outline.answers ?? []));
  return called.size !== answered.size || [...called].some((id) => !answered.has(id));
}

/** A turn with the results that must follow it. */
interface Step {
  turn: Turn;
  results: Turn[];
  /** How many of its calls with each id still wait. */
  waiting: Map<string, number>;
}

export function mendToolLoops({ fitting, api }: Draft, turns: readonly Turn[]): readonly Turn[] {
  // Anthropic reads neighbouring answers as one.
  if (isSound(turns, api === 'anthropic')) return turns;
  const steps: Step[] = [];
  const callers = new Map<string, Step>();
  for (const turn of turns) {
    const { answers, calls } = turn.outline;
    const caller = answers === undefined ? undefined : callers.get(answers);
    const left = caller?.waiting.get(answers as string);
    if (caller && left) {
      if (caller !== steps.at(-1)) fitting.note('messages', 'a tool result moved up to its call');
      caller.waiting.set(answers as string, left - 1);
      caller.results.push(turn);
      continue;
    }
    if (answers !== undefined) fitting.note('messages', 'a tool result without a call sent as text');
    const said = answers === undefined ? turn : retold(turn, '<tool_result>', '</tool_result>');
    const step: Step = { turn: said, results: [], waiting: new Map() };
    steps.push(step);
    for (const { id } of calls) {
      step.waiting.set(id, (step.waiting.get(id) ?? 0) + 1);
      callers.set(id, step);
    }
  }
  return steps.flatMap(({ turn, results, waiting }) => {
    const missing = [...waiting].flatMap(([id, count]) => Array<string>(count).fill(id));
    if (missing.length > 0) fitting.note('messages', 'a tool call without a result given one that says so');
    const standIns = missing.map((tool_call_id) => newTurn({ role: 'tool', tool_call_id, content: NO_RESULT }));
    // First, since a client's own results must stay beside the media that follow them.
    return [turn, ...standIns, ...results];
  });
}
