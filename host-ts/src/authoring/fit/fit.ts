/** Trains a text model, and judges it on cases that it was not trained on. */

import { shareOf } from '../../base/share-of.ts';
import { type Features, featuresOf } from '../../base/text-model/features.ts';
import { chancesOf, outputFor, TextModel } from '../../base/text-model/text-model.ts';
import { apgr, correlation, gapRecovered, mean } from './figures.ts';
import { trainingSet } from './training-set.ts';

export const FOLDS = 5;
const SCORE_PENALTIES = [0.3, 1, 3, 10, 30];
const LABEL_PENALTY = 0.5;
const SHARPNESSES = Array.from({ length: 25 }, (_, step) => 2 ** (step / 4));
const SHARES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

export interface ScoreFigures {
  rmse: number;
  /** Of always guessing the mean. */
  baseline_rmse: number;
  correlation: number | null;
  /** Where a score is what the strong route gains over the cheap one. */
  apgr?: number;
  /** The score above which that share of the cases lies. */
  thresholds: { share: number; score: number; gap_recovered?: number }[];
}

export interface LabelFigures {
  accuracy: number;
  /** Of always guessing the commonest label. */
  baseline_accuracy: number;
  mean_confidence: number;
  labels: { label: string; cases: number; precision: number | null; recall: number }[];
}

interface Problem {
  targets: readonly number[];
  penalties: readonly number[];
}

/** Equal texts share a fold, so that none is judged by a model that has seen it. */
function foldsOf(texts: readonly string[]): number[] {
  const order = [...new Set(texts)].map((text) => ({ text, share: shareOf(text) })).sort((a, b) => a.share - b.share);
  const folds = new Map(order.map(({ text }, at) => [text, at % FOLDS]));
  return texts.map((text) => folds.get(text) as number);
}

/** For each problem and penalty, each case's prediction by the model that was trained without its fold. */
function crossValidate(texts: readonly Features[], folds: readonly number[], problems: readonly Problem[]): number[][] {
  const predictions = problems.flatMap(({ penalties }) => penalties.map(() => texts.map(() => 0)));
  for (let fold = 0; fold < FOLDS; fold++) {
    const isSeen = (_: unknown, at: number) => folds[at] !== fold;
    const { vocabulary, ridge } = trainingSet(texts.filter(isSeen));
    const outputs = problems.flatMap(({ targets, penalties }) => ridge.solve(targets.filter(isSeen), penalties));
    for (const [at, text] of texts.entries()) {
      if (folds[at] !== fold) continue;
      const row = vocabulary.rowOf(text);
      for (const [index, output] of outputs.entries()) (predictions[index] as number[])[at] = outputFor(output, row);
    }
  }
  return predictions;
}

const lowest = (losses: readonly number[]) => losses.indexOf(Math.min(...losses));

export function fitScores(
  texts: readonly string[],
  targets: readonly number[],
  areGains: boolean,
): { model: TextModel; figures: ScoreFigures } {
  const [features, folds] = [texts.map(featuresOf), foldsOf(texts)];
  const tried = crossValidate(features, folds, [{ targets, penalties: SCORE_PENALTIES }]);
  const errorsOf = (scores: readonly number[]) => scores.map((score, at) => (score - (targets[at] as number)) ** 2);
  const bestWithout = (fold?: number) =>
    lowest(tried.map((scores) => mean(errorsOf(scores).filter((_, at) => folds[at] !== fold))));
  // A fold has no say in the penalty by which it is judged.
  const judged = Array.from({ length: FOLDS }, (_, fold) => tried[bestWithout(fold)] as number[]);
  const scores = folds.map((fold, at) => judged[fold]?.[at] as number);
  const best = bestWithout();
  const descending = (tried[best] as number[]).toSorted((a, b) => b - a);
  const curve = areGains ? gapRecovered(scores, targets) : undefined;
  const centre = mean(targets);
  const { vocabulary, ridge } = trainingSet(features);
  return {
    model: new TextModel(vocabulary, ridge.solve(targets, [SCORE_PENALTIES[best] as number])),
    figures: {
      rmse: Math.sqrt(mean(errorsOf(scores))),
      baseline_rmse: Math.sqrt(mean(errorsOf(targets.map(() => centre)))),
      correlation: correlation(scores, targets) ?? null,
      apgr: curve && apgr(curve),
      thresholds: SHARES.map((share) => {
        const count = Math.floor(share * texts.length);
        return { share, score: descending[count] as number, gap_recovered: curve?.[count] };
      }),
    },
  };
}

export function fitLabels(
  texts: readonly string[],
  labels: readonly string[],
): { model: TextModel; figures: LabelFigures } {
  const features = texts.map(featuresOf);
  const names = [...new Set(labels)].sort();
  const problems = names.map((name) => ({
    targets: labels.map((label) => +(label === name)),
    penalties: [LABEL_PENALTY],
  }));
  const byName = crossValidate(features, foldsOf(texts), problems);
  const values = labels.map((_, at) => byName.map((each) => each[at] as number));
  const truths = labels.map((label) => names.indexOf(label));
  // A few cases without a mistake are no proof that there will be none.
  const doubt = 1 / (labels.length + 2);
  const surpriseOf = (chances: number[], truth: number) =>
    -(1 - doubt) * Math.log(chances[truth] as number) - doubt * mean(chances.map(Math.log));
  const surprise = (sharpness: number) =>
    mean(values.map((each, at) => surpriseOf(chancesOf(each, sharpness), truths[at] as number)));
  const sharpness = SHARPNESSES[lowest(SHARPNESSES.map(surprise))] as number;
  const guesses = values.map((each) => each.indexOf(Math.max(...each)));
  const perLabel = names.map((label, index) => {
    const [cases, guessed] = [truths, guesses].map((all) => all.filter((each) => each === index).length) as [1, 1];
    const right = guesses.filter((guess, at) => guess === index && truths[at] === index).length;
    return { label, cases, precision: guessed > 0 ? right / guessed : null, recall: right / cases };
  });
  const { vocabulary, ridge } = trainingSet(features);
  const outputs = problems.flatMap(({ targets, penalties }) => ridge.solve(targets, penalties));
  return {
    model: new TextModel(vocabulary, outputs, { names, sharpness }),
    figures: {
      accuracy: mean(guesses.map((guess, at) => +(guess === truths[at]))),
      baseline_accuracy: Math.max(...perLabel.map(({ cases }) => cases)) / labels.length,
      mean_confidence: mean(values.map((each) => Math.max(...chancesOf(each, sharpness)))),
      labels: perLabel,
    },
  };
}
