import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shareOf } from '../../base/share-of.ts';
import { Source } from '../../base/source/source.ts';
import { modelHash, modelText, readModel } from '../../base/text-model/model-file.ts';
import { CaseFile } from '../cases/case-file.ts';
import { readExamples } from './examples.ts';
import { apgr, gapRecovered } from './figures.ts';
import { fitLabels, fitScores } from './fit.ts';

const WORDS = {
  billing: ['invoice', 'refund', 'facture'],
  bug: ['crash', 'freezes', '错误'],
  sales: ['quote', 'demo', 'pricing'],
};
const tickets = Object.entries(WORDS).flatMap(([label, words]) =>
  Array.from({ length: 30 }, (_, at) => ({ label, text: `Ticket ${at} is about a ${words[at % 3]} today` })),
);
const column = (rows, name) => rows.map((row) => row[name]);

test('labels are learnt, and a saved model predicts the same whatever its line ends', () => {
  const { model, figures } = fitLabels(column(tickets, 'text'), column(tickets, 'label'));
  expect(figures.accuracy).toBeGreaterThan(0.95);
  const saved = readModel(new Source('m.json', modelText(model).replaceAll('\n', '\r\n')));
  expect(saved.predict('I want a REFUND')).toEqual({
    category: 'billing',
    confidence: model.predict('I want a refund').confidence,
  });
  expect(saved.predict('').confidence).toBeLessThan(saved.predict('a crash').confidence);
  expect(modelHash(saved)).toBe(modelHash(model));
  expect(modelText(model)).not.toContain('refund');
  expect(() => readModel(new Source('m.json', modelText(model).replace(/("buckets": ")\w{16}/, '$1')))).toThrow(
    'damaged',
  );
});

test('noise is reported as noise, also when every case stands twice', () => {
  const texts = Array.from({ length: 300 }, (_, at) => `${shareOf(`${at}`).toString(36).replace(/\d/g, ' ')} ${at}`);
  const scores = texts.map((text) => +(shareOf(`gain ${text}`) < 0.4));
  const { figures } = fitScores([...texts, ...texts], [...scores, ...scores], true);
  expect(Math.abs(figures.apgr - 0.5)).toBeLessThan(0.1);
  expect(figures.rmse).toBeGreaterThan(0.97 * figures.baseline_rmse);
});

test('APGR is the area under the curve of the gap recovered, and ties share their gains', () => {
  expect(apgr(gapRecovered([4, 3, 2, 1], [1, 1, 0, 0]))).toBe(0.75);
  expect(apgr(gapRecovered([1, 1, 1, 1], [1, 1, 0, 0]))).toBe(0.5);
  expect(gapRecovered([2, 1], [1, -1])).toBeUndefined();
});

test.each([
  ['text,score\na,1\nb,0', 'at least 10 different texts'],
  [`text,label\n${tickets.map(({ text }) => `${text},x`).join('\n')}`, 'nothing to learn'],
  ['text,score\na,1\nb,', ':3:1: this case has no "score"'],
  ['text,labels\na,x', 'it has "labels"'],
])('cases that cannot be learnt from are refused: %#', async (content, message) => {
  await expect(readExamples(new CaseFile('c.csv', Buffer.from(content)))).rejects.toThrow(message);
});

const GSM8K = '../shared/data/routing/gsm8k.jsonl';

test.skipIf(!existsSync(GSM8K))('on the public GSM8K gradings, the router beats the length of a prompt', async () => {
  const { texts, scores, areGains } = await readExamples(new CaseFile(GSM8K, readFileSync(GSM8K)));
  const byLength = apgr(
    gapRecovered(
      texts.map(({ length }) => length),
      scores,
    ),
  );
  expect(fitScores(texts, scores, areGains).figures.apgr).toBeGreaterThan(byLength + 0.02);
});
