/** Chooses a variant on one half of the cases, and confirms it on the other. */
import { shareOf } from '../../base/share-of.ts';
import type { CaseResults, DocumentName, DocumentReport, Interval } from './results.ts';
import { frontierOf, Summary } from './summary.ts';
import type { Variant } from './variants.ts';

export interface SweepReport {
  choosing_cases: number;
  confirming_cases: number;
  /** The pass rate to keep on each half: the stated one, or else that of the document as it is written. */
  target: { choosing: number; confirming: number };
  variants: {
    values: Variant['values'];
    identity: string | null;
    /** These three are of the cases that it is chosen on. */
    pass_rate: number;
    mean_cost_usd: number | null;
    on_frontier: boolean;
    /** Only for those that were put to the test, cheapest first. */
    confirmation?: { pass_rate: number; pass_rate_interval: Interval; mean_cost_usd: number | null; holds: boolean };
  }[];
  /** Its position among the variants. */
  chosen: number | null;
}

export class Sweep {
  readonly #variants: readonly Variant[];
  readonly #choosing: Summary;
  readonly #confirming: Summary;

  /** The first document is the one as it is written, and the last ones are its variants. */
  constructor(documents: readonly DocumentName[], variants: readonly Variant[]) {
    this.#variants = variants;
    this.#choosing = new Summary(documents);
    this.#confirming = new Summary(documents);
  }

  add(row: CaseResults): void {
    (shareOf(row.text) < 0.5 ? this.#choosing : this.#confirming).add(row);
  }

  report(minPassRate: number | undefined): SweepReport {
    const [choosing, confirming] = [this.#choosing.report(), this.#confirming.report()];
    const [tried, held] = [choosing, confirming].map(({ documents }) => documents.slice(-this.#variants.length)) as [
      DocumentReport[],
      DocumentReport[],
    ];
    const target = {
      choosing: minPassRate ?? (choosing.documents[0]?.pass_rate as number),
      confirming: minPassRate ?? (confirming.documents[0]?.pass_rate as number),
    };
    const frontier = frontierOf(tried);
    const variants: SweepReport['variants'] = tried.map((each, at) => ({
      values: this.#variants[at]?.values ?? {},
      identity: each.identity,
      pass_rate: each.pass_rate,
      mean_cost_usd: each.mean_cost_usd,
      on_frontier: frontier.includes(each),
    }));
    const candidates = tried
      .filter(({ cost_usd, pass_rate }) => cost_usd !== null && pass_rate >= target.choosing)
      .sort((a, b) => (a.cost_usd as number) - (b.cost_usd as number) || b.passed - a.passed)
      .map((each) => tried.indexOf(each));
    const hasBothHalves = choosing.cases > 0 && confirming.cases > 0;
    const chosen = (hasBothHalves ? candidates : []).find((at) => {
      const { pass_rate, pass_rate_interval, mean_cost_usd } = held[at] as DocumentReport;
      const holds = pass_rate >= target.confirming;
      Object.assign(variants[at] as object, { confirmation: { pass_rate, pass_rate_interval, mean_cost_usd, holds } });
      return holds;
    });
    return {
      choosing_cases: choosing.cases,
      confirming_cases: confirming.cases,
      target,
      variants,
      chosen: chosen ?? null,
    };
  }
}
