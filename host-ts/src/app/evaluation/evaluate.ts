/** Runs documents over the same cases, on the engine that serves. */
import { createHash } from 'node:crypto';
import { inputText, promptOf, textOfPrompt } from '../../authoring/cases/case.ts';
import type { CaseFile } from '../../authoring/cases/case-file.ts';
import type { CaseRow } from '../../authoring/cases/case-row.ts';
import type { Grader } from '../../authoring/evaluation/grading.ts';
import type { CaseResults } from '../../authoring/evaluation/results.ts';
import { Failure } from '../../base/errors.ts';
import { write } from '../../base/json/write.ts';
import { Cancellation } from '../../base/time/cancellation.ts';
import { CostCap } from '../../gateway/limits/cost-cap.ts';
import type { Subject } from './subjects.ts';
import { type Ask, type Bench, trial } from './trial.ts';

export const DEFAULT_CONCURRENCY = 8;

export interface EvalPlan {
  subjects: readonly Subject[];
  cases: CaseFile;
  grader: Grader<Ask>;
  /** How many cases run at a time. */
  concurrency?: number;
  /** Bounds what is really paid. */
  maxCostUsd?: number;
}

export interface EvalProgress {
  /** What an earlier run has of a case: `true` for all of it. */
  earlier?(index: number): CaseResults['results'] | true | undefined;
  /** Also told of a case that only some documents have finished when the eval stops. */
  onCase(row: CaseResults): void;
}

export class Evaluation implements Bench {
  readonly cancellation = new Cancellation();
  readonly cap: CostCap | undefined;
  paidUsd = 0;
  replayedCalls = 0;
  sharedCalls = 0;
  /** Why it has stopped early, with the document and the case at which it did. */
  stopped: { failure: Failure; file?: string; line?: number } | undefined;
  readonly #plan: EvalPlan;

  constructor(plan: EvalPlan) {
    this.#plan = plan;
    if (plan.maxCostUsd === undefined) return;
    this.cap = new CostCap(plan.maxCostUsd, 'this eval');
    this.cap.chargesReplays = false;
  }

  /** Reads every case, so that a fault in the last costs nothing. The digest changes when a case does. */
  async check(): Promise<{ count: number; digest: string }> {
    const { cases, grader } = this.#plan;
    const hash = createHash('sha256');
    let count = 0;
    for await (const row of cases.rows()) {
      grader(row);
      hash.update(write([row.line, row.text('id'), promptOf(row), row.get('expect')]));
      count++;
    }
    if (count === 0) throw cases.fault('there are no cases in this file');
    return { count, digest: hash.digest('hex') };
  }

  /** Cancels the calls in flight. */
  interrupt(): void {
    this.stopped ??= { failure: new Failure('cancelled', 'the eval was interrupted') };
    this.cancellation.cancel(this.stopped.failure);
  }

  async run(progress: EvalProgress): Promise<void> {
    const { cases, concurrency = DEFAULT_CONCURRENCY } = this.#plan;
    const rows = cases.rows();
    let count = 0;
    const work = async () => {
      try {
        while (!this.stopped) {
          // The reader answers in the order in which it is asked.
          const index = ++count;
          const { value: row } = await rows.next();
          if (!row) return;
          const earlier = progress.earlier?.(index);
          if (earlier !== true) progress.onCase(await this.#runCase(row, index, earlier));
        }
      } catch (error) {
        this.interrupt();
        throw error;
      }
    };
    await Promise.all(Array.from({ length: concurrency }, work)).finally(() => rows.return(undefined));
  }

  /** One document after another, so that those which make the same call do not race for its recording. */
  async #runCase(row: CaseRow, index: number, earlier: CaseResults['results'] = []): Promise<CaseResults> {
    const { subjects, grader } = this.#plan;
    const [prompt, test, expect] = [promptOf(row), grader(row), row.get('expect')];
    const results = subjects.map((_, at) => earlier[at] ?? null);
    for (const [at, subject] of subjects.entries()) {
      if (this.stopped) break;
      try {
        results[at] ??= await trial(subject, prompt, test, this);
      } catch (failure) {
        if (!(failure instanceof Failure)) throw failure;
        // The calls in flight are paid for already, so they are left to end.
        this.stopped ??= { failure, file: subject.file, line: row.line };
      }
    }
    const shown = { id: row.text('id'), text: textOfPrompt(prompt), expect: expect && inputText(expect) };
    return { case: index, line: row.line, ...shown, results };
  }
}
