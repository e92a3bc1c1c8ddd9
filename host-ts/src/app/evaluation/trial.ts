/** One document on one case. */
import type { Prompt } from '../../authoring/cases/case.ts';
import { type Grader, jsonIn } from '../../authoring/evaluation/grading.ts';
import type { NodeResult, Result } from '../../authoring/evaluation/results.ts';
import { Failure, isSpendRefusal } from '../../base/errors.ts';
import { write } from '../../base/json/write.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import { systemClock } from '../../base/time/clock.ts';
import { billOf, everyRun, hasStarted, type NodeRun } from '../../flow/node-run.ts';
import { Job } from '../../gateway/job.ts';
import type { CostCap } from '../../gateway/limits/cost-cap.ts';
import { type ChatReply, textOf, toolCallsOf } from '../../wire/chat/reply.ts';
import type { Subject } from './subjects.ts';

const RATE_LIMIT_RETRIES = 4;
const MAX_WAIT_MS = 60_000;

/** Runs a judge at the eval's expense, and gives its output. */
export type Ask = (judge: Subject, prompt: Prompt) => Promise<string>;

/** What all the trials of an eval share. */
export interface Bench {
  /** Once it is cancelled, no trial has a result. */
  readonly cancellation: Cancellation;
  readonly cap: CostCap | undefined;
  /** What has really been spent, as far as it is known. */
  paidUsd: number;
  replayedCalls: number;
  /** Those that took the answer of an equal call in this run. */
  sharedCalls: number;
}

/** A reply that only calls tools is graded as JSON. */
function outputOf({ completion }: ChatReply): string {
  const message = completion.choices?.[0]?.message;
  const [text, calls] = [textOf(message), toolCallsOf(message)];
  if (calls.length === 0) return text;
  const tool_calls = calls.map(({ function: called }) => ({
    name: called?.name,
    arguments: jsonIn(called?.arguments ?? '') ?? called?.arguments,
  }));
  return write({ text: text || undefined, tool_calls }).toString();
}

function hasFallenBack({ status, call, policyChoice, forwardings = [] }: NodeRun): boolean {
  const calls = [call, ...forwardings.map(({ work }) => (work as Job | undefined)?.call)];
  return (
    status === 'fallback' ||
    !!policyChoice?.fallback ||
    forwardings.some(({ model }) => model !== forwardings[0]?.model) ||
    calls.some((each) => each?.attempts.some(({ offer }) => offer !== each.offer))
  );
}

function nodeResults({ innermost }: Job): NodeResult[] {
  return (innermost.flow?.run.nodes ?? [])
    .filter((run) => hasStarted(run) && (run.call ?? run.forwardings ?? run.items ?? run.policyChoice ?? run.failure))
    .map((run) => ({
      node: run.node.label,
      cost_usd: billOf([run]).cost,
      fell_back: everyRun([run]).some(hasFallenBack) || undefined,
    }));
}

interface Outcome {
  answer: string | Failure;
  job: Job;
  latencyMs: number;
}

/** A provider's rate limit says nothing of the document, so it is waited out. */
async function outcomeOf(subject: Subject, prompt: Prompt, bench: Bench): Promise<Outcome> {
  for (let retries = 0; ; retries++) {
    const job = new Job(bench.cancellation.child());
    // A cached answer would cost nothing and take no time.
    job.client.headers = { 'cache-control': 'no-store' };
    if (bench.cap) job.cap(bench.cap);
    const startedAt = performance.now();
    const answer = await subject.run(prompt, job).then(outputOf, (error) => {
      if (error instanceof Failure) return error;
      throw error;
    });
    job.cancellation.release();
    const { tape } = job.client;
    bench.paidUsd += tape ? tape.paidUsd : job.bill.known;
    bench.replayedCalls += tape?.replays ?? 0;
    bench.sharedCalls += tape?.repeats ?? 0;
    const missing = job.cancellation.reason?.code === 'not_recorded' ? job.cancellation.reason : undefined;
    if (missing) throw missing;
    if (typeof answer === 'string')
      return { answer, job, latencyMs: tape?.timeline.now ?? performance.now() - startedAt };
    const stop = bench.cancellation.reason ?? (answer.code === 'max_cost_exceeded' && bench.cap?.refusal);
    if (stop) throw stop;
    // A spent budget says nothing of the document, and would refuse every later case too.
    if (isSpendRefusal(answer) && answer.code !== 'max_cost_exceeded') throw answer;
    if (answer.code !== 'rate_limit' || retries === RATE_LIMIT_RETRIES || tape?.isOnlyReplay)
      return { answer, job, latencyMs: tape?.timeline.now ?? performance.now() - startedAt };
    await bench.cancellation.sleep(
      systemClock,
      Math.min(MAX_WAIT_MS, answer.details.retryAfterMs ?? 1000 * 2 ** retries),
    );
  }
}

/** Throws the failure that ends the whole eval. */
export async function trial(
  subject: Subject,
  prompt: Prompt,
  test: ReturnType<Grader<Ask>>,
  bench: Bench,
): Promise<Result> {
  const { answer, job, latencyMs } = await outcomeOf(subject, prompt, bench);
  const { cost, known } = job.bill;
  const result: Result = {
    passed: false,
    cost_usd: cost,
    known_cost_usd: known,
    latency_ms: Math.round(latencyMs),
    nodes: nodeResults(job),
  };
  if (answer instanceof Failure) return { ...result, error: { code: answer.code, message: answer.message } };
  result.output = answer;
  let stop: unknown;
  const ask: Ask = async (judge, asked) => {
    const judged = await outcomeOf(judge, asked, bench).catch((error) => {
      stop = error;
      throw error;
    });
    result.judge_cost_usd = judged.job.bill.cost;
    if (judged.answer instanceof Failure) throw judged.answer;
    return judged.answer;
  };
  try {
    return Object.assign(result, await test(answer, ask));
  } catch (error) {
    if (error === stop || !(error instanceof Failure)) throw error;
    return { ...result, error: { code: 'judge_failed', message: error.message } };
  }
}
