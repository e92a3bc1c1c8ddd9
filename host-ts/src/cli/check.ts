import { basename } from 'node:path';
import { parseConfig } from '../config/load.ts';
import { configSchema } from '../config/schema.ts';
import { Source } from '../config/source.ts';
import { SourceError } from '../config/source-error.ts';
import { isPipeline } from '../dialects/pipeline/index.ts';
import { isRouteLogic } from '../dialects/route-logic/index.ts';
import { checkFile, type DocumentOptions, openTrusting, readSource, withChecker } from './documents.ts';
import { type FileFault, faultReport } from './faults.ts';
import { printJson } from './report.ts';

interface Verdict {
  file: string;
  format?: string;
  identity?: string;
  faults: FileFault[];
}

function isConfiguration(source: Source, { config }: DocumentOptions): boolean {
  if (source.name === config || basename(source.name) === 'flowir.yaml') return true;
  try {
    const document = source.json();
    if (document.type !== 'object' || isPipeline(document) || isRouteLogic(document)) return false;
    return Object.keys(configSchema.shape).some((key) => document.get(key));
  } catch (error) {
    if (error instanceof SourceError) return false;
    throw error;
  }
}

/** A configuration's faults come as the lines that `serve` prints, and may lie in the files that it names. */
function faultOfLine(text: string, fallback: string): FileFault {
  const [, file, line, column, message] = /^(.+?):(\d+):(\d+): (.*)$/s.exec(text) ?? [];
  if (file && message) return { file, line: Number(line), column: Number(column), message };
  const [, named = fallback, rest = text] = /^(.+?): (.*)$/s.exec(text) ?? [];
  return { file: named, message: rest };
}

async function checkConfiguration({ name, text }: Source, options: DocumentOptions): Promise<Verdict> {
  try {
    // A fresh source, since reading one as JSON changes its numbers.
    await (await openTrusting(parseConfig(new Source(name, text)), options)).close();
    return { file: name, format: 'configuration', faults: [] };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { file: name, faults: error.lines.map((line) => faultOfLine(line, name)) };
  }
}

async function checkDocuments(sources: Source[], options: DocumentOptions): Promise<Verdict[]> {
  if (sources.length === 0) return [];
  return withChecker(options, async (gateway) => {
    const verdicts: Verdict[] = [];
    for (const source of sources) {
      const checked = await checkFile(gateway, source);
      const found =
        'faults' in checked
          ? checked
          : { format: checked.format, identity: checked.route.program.identity, faults: [] };
      verdicts.push({ file: source.name, ...found });
    }
    return verdicts;
  });
}

async function print(verdicts: Verdict[], sources: Source[]): Promise<void> {
  const texts = new Map(sources.map(({ name, text }) => [name, text]));
  for (const { file, line } of verdicts.flatMap(({ faults }) => faults))
    if (line && !texts.has(file)) texts.set(file, (await Source.read(file)).text);
  for (const { file, format, faults } of verdicts) {
    const count = `${faults.length} fault${faults.length === 1 ? '' : 's'}`;
    console.log(format ? `${file}: ok (${format})` : `${faultReport(faults, texts)}\n${file}: ${count}`);
  }
}

export async function check(files: string[], options: DocumentOptions): Promise<void> {
  const names = files.length > 0 || options.config === undefined ? files : [options.config];
  if (names.length === 0) throw new SourceError(['there is no flowir.yaml here, so name the files to check']);
  const sources = await Promise.all(names.map(readSource));
  const configurations = sources.filter((source) => isConfiguration(source, options));
  const verdicts: Verdict[] = [];
  for (const source of configurations) verdicts.push(await checkConfiguration(source, options));
  const documents = sources.filter((source) => !configurations.includes(source));
  try {
    verdicts.push(...(await checkDocuments(documents, options)));
  } finally {
    if (options.json) printJson({ files: verdicts });
    else await print(verdicts, sources);
  }
  if (verdicts.some(({ faults }) => faults.length > 0)) process.exitCode = 1;
}
