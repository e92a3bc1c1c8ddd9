/** The library as an application has it, each row in a process of its own. Its provider is a function. */
import { pathToFileURL } from 'node:url';
import { packageFile } from '../../../host-ts/src/base/package-root.ts';
import { ANSWER } from '../mock.ts';
import { ask, asks, casesOf, chain, listOf, mapOf, prose, recordOf, toolTurns } from './inputs.ts';
import { type Row, startedRow } from './row.ts';
import { inScratch } from './scratch.ts';

const IMPORT = `import { Flowir } from '${pathToFileURL(packageFile('dist', 'index.js'))}';
  import { readFileSync } from 'node:fs';
  const given = JSON.parse(readFileSync('given.json', 'utf8'));`;
const OPEN = `${IMPORT}
  const decide = ({ questions }) => ({
    answers: Object.fromEntries(Object.keys(questions).map((id) => [id, { type: 'noul', noul: 1 }])),
  });
  const flowir = await Flowir.open({ providers: { small: { chat: () => '${ANSWER}', decide } } });`;
const RUN = 'const { text } = await flowir.run(given.flow, given.options);';

const program = (source: string, expect: string, given: object = {}, files = {}) =>
  inScratch({ 'main.mjs': source, 'given.json': given, ...files }, { args: ['main.mjs'], expect });
const opened = (work: string, expect: string, given?: object, files?: object) =>
  program(`${OPEN} ${work} await flowir.close();`, expect, given, files);
const runs = (count: number, flow: unknown, options: object) =>
  opened(`for (let left = ${count}; left--; ) { ${RUN} if (!left) console.log(text); }`, ANSWER, { flow, options });

export const libraryRows: Row[] = [
  startedRow('import', 0, '', () => program(`${IMPORT} console.log(Flowir.name);`, '')),
  startedRow('open', 0, '', () => opened('', '')),
  startedRow('run, a flow of two calls', 500, 'runs', (count) => runs(count, asks(2), { messages: toolTurns(0) })),
  startedRow('run, 20 times on a history', 100, 'tool turns', (count) =>
    runs(20, asks(2), { messages: toolTurns(count) }),
  ),
  startedRow('run, a map 5 times', 100, 'items', (count) =>
    runs(5, chain(mapOf(1000, ask('Sum up.'))), { input: listOf(count, (at) => prose(at, 500)) }),
  ),
  startedRow('triage', 2000, 'records', (count) =>
    opened(
      `const question = { type: 'noul', instructions: 'Is it a fault?' };
      console.log((await flowir.triage(new Map(Object.entries(given)), { question })).results.size, 'results');`,
      `${count} results`,
      recordOf(count, (at) => [`t${at}`, prose(at, 200)]),
    ),
  ),
  startedRow('evaluate', 500, 'cases', (count) =>
    opened(
      `console.log((await flowir.evaluate(given, { cases: 'cases.jsonl' })).documents[0].passed, 'passed');`,
      `${count} passed`,
      { two: asks(2) },
      { 'cases.jsonl': casesOf(count) },
    ),
  ),
];
