/** Prints and writes what an eval found, and sets the exit code. */
import type { Evaluation } from '../../../app/evaluation/evaluate.ts';
import { htmlReport } from '../../../authoring/evaluation/html-report.ts';
import { junitReport } from '../../../authoring/evaluation/junit-report.ts';
import type { CaseResults, Report } from '../../../authoring/evaluation/results.ts';
import type { Sweep, SweepReport } from '../../../authoring/evaluation/sweep.ts';
import { missedThresholds, type Thresholds } from '../../../authoring/evaluation/thresholds.ts';
import type { Variant } from '../../../authoring/evaluation/variants.ts';
import { cost, documentRows } from '../../../authoring/evaluation/wording.ts';
import { writeOutput } from '../case-files.ts';
import { INTERRUPTED, printable, printJson, table } from '../report.ts';
import { sweepReport, textReport, variantName } from './text-report.ts';

export interface OutputOptions extends Thresholds {
  json?: boolean;
  html?: string;
  junit?: string;
  results?: string;
  out?: string;
}

interface Findings {
  evaluation: Evaluation;
  /** How many cases the file has. */
  count: number;
  report: Report;
  sweep: Sweep | undefined;
  variants: readonly Variant[];
  rows(): AsyncIterable<CaseResults>;
  casesName: string;
  notes: readonly string[];
}

async function* lines(rows: AsyncIterable<CaseResults>): AsyncGenerator<string> {
  for await (const row of rows) yield `${JSON.stringify(row)}\n`;
}

async function write(path: string | undefined, content: () => string | AsyncIterable<string>): Promise<void> {
  if (!path) return;
  await writeOutput(path, content());
  console.error(`Wrote ${path}.`);
}

function whyNone({ variants, choosing_cases, confirming_cases }: SweepReport): string {
  if (choosing_cases === 0 || confirming_cases === 0)
    return 'There are too few cases to choose on some and confirm on others.';
  if (variants.every(({ mean_cost_usd }) => mean_cost_usd === null))
    return 'No variant has a known cost, so give the offers prices.';
  return 'No variant keeps the pass rate on both halves of the cases.';
}

export async function publish(findings: Findings, options: OutputOptions): Promise<void> {
  const { evaluation, count, report, variants, rows, casesName } = findings;
  const { paidUsd, replayedCalls, sharedCalls } = evaluation;
  const stopped = report.cases < count ? evaluation.stopped : undefined;
  const place =
    stopped?.line && stopped.failure.code === 'not_recorded'
      ? `${stopped.file}, on ${casesName}:${stopped.line}: `
      : '';
  const stop = stopped && `Stopped after ${report.cases} of ${count} cases: ${place}${stopped.failure.message}.`;
  const sweep = stopped ? undefined : findings.sweep?.report(options.minPassRate);
  const chosen = sweep && variants[sweep.chosen ?? -1];
  const missed = stop ? [stop] : sweep ? (chosen ? [] : [whyNone(sweep)]) : missedThresholds(report, options);

  if (options.json) {
    const error = stopped && { code: stopped.failure.code, message: stop };
    const outcome = { complete: !stopped, error, missed, paid_usd: paidUsd };
    printJson({ ...report, ...outcome, replayed_calls: replayedCalls, shared_calls: sharedCalls, sweep });
  } else if (sweep) {
    console.log(`${table(documentRows(report.documents.slice(0, -variants.length)))}\n\n${sweepReport(sweep)}\n`);
    if (chosen) console.log(printable(`The cheapest variant that keeps it is ${variantName(chosen.values)}.`));
  } else if (report.cases > 0) console.log(textReport(report));
  if (!options.json && (paidUsd > 0 || replayedCalls > 0)) {
    const replayed = replayedCalls > 0 ? ` and replayed ${replayedCalls} calls` : '';
    const shared = sharedCalls > 0 ? ` ${sharedCalls} calls were equal to others, and shared their answers.` : '';
    console.error(`\nThis run paid ${cost(paidUsd)}${replayed}.${shared}`);
  }

  await write(options.html, () => htmlReport(report, casesName, [...findings.notes, ...missed]));
  await write(options.junit, () => junitReport(report, rows, stop));
  await write(options.results, () => lines(rows()));
  if (chosen) await write(options.out, () => chosen.source.text);
  for (const line of missed) console.error(printable(line));
  if (missed.length > 0) process.exitCode = stopped?.failure.code === 'cancelled' ? INTERRUPTED : 1;
}
