import { basename } from 'node:path';
import { parseConfig } from '../../app/config/load.ts';
import { configSchema } from '../../app/config/schema.ts';
import { adviceOn } from '../../authoring/check/advice.ts';
import { isPipeline } from '../../authoring/pipeline/index.ts';
import type { Ceiling } from '../../authoring/preview/ceiling.ts';
import { isRouteLogic } from '../../authoring/route-logic/index.ts';
import { unusedMembers } from '../../authoring/route-logic/unused-members.ts';
import { faultsOf, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { Source } from '../../base/source/source.ts';
import { type FileFault, SourceError, withPath } from '../../base/source/source-error.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { Route } from '../../gateway/settings.ts';
import { admitPolicy } from '../../ir/programs.ts';
import { ceilingOfDocument, describeCeiling } from './ceiling.ts';
import { checkFile, type DocumentOptions, openTrusting, readSource, withChecker } from './documents.ts';
import { faultReport } from './faults.ts';
import { printable, printJson } from './report.ts';

interface Verdict {
  file: string;
  format?: string;
  identity?: string;
  faults: FileFault[];
  /** What is allowed, but seldom meant. */
  advice?: FileFault[];
  ceiling?: Ceiling;
  /** Of a configuration: the ceiling of each route. */
  routes?: Record<string, Ceiling>;
}

interface CheckOptions extends DocumentOptions {
  inputBytes?: number;
}

function allAdvice({ settings }: Gateway, route: Route, origins = route.source?.origins, text = route.source?.text) {
  const document = text === undefined ? undefined : Json.parse(text);
  return [
    ...(document && isRouteLogic(document) ? unusedMembers(document) : []),
    ...adviceOn({ route, origins: origins ?? new Map() }, [...settings.callers.values()]),
  ];
}

/** Undefined for a file with a syntax error, which its check reports. */
function documentIn(source: Source): Json | undefined {
  try {
    return source.json();
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

function isConfiguration(source: Source, { config }: DocumentOptions): boolean {
  if (source.name === config || basename(source.name) === 'flowir.yaml') return true;
  const document = documentIn(source);
  if (document?.type !== 'object' || isPipeline(document) || isRouteLogic(document)) return false;
  return Object.keys(configSchema.shape).some((key) => document.get(key));
}

async function checkConfiguration(source: Source, options: CheckOptions): Promise<Verdict> {
  const { name } = source;
  try {
    const { gateway, close } = await openTrusting(parseConfig(source), options);
    const routes = [...gateway.settings.routes];
    const advice = routes.flatMap(([id, route]) =>
      allAdvice(gateway, route).map(({ message }) => ({ file: name, message: `route ${quote(id)}: ${message}` })),
    );
    const ceilings = routes.map(([id, route]) => [
      id,
      ceilingOfDocument(gateway, { route, origins: new Map() }, options.inputBytes),
    ]);
    await close();
    return { file: name, format: 'configuration', faults: [], advice, routes: Object.fromEntries(ceilings) };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    // They may lie in the files that it names.
    const faults = error.faults.map((fault) =>
      typeof fault === 'string' ? { file: name, message: fault } : { ...fault, message: withPath(fault) },
    );
    return { file: name, faults };
  }
}

async function checkPolicy({ runtime, settings }: Gateway, source: Source): Promise<Verdict> {
  const file = source.name;
  try {
    await admitPolicy(runtime.core, source.json().raw(), settings.fields);
    return { file, format: 'policy', faults: [] };
  } catch (error) {
    return { file, faults: faultsOf(error).map((fault) => source.place(fault)) };
  }
}

async function checkOne(gateway: Gateway, source: Source, { inputBytes }: CheckOptions): Promise<Verdict> {
  const document = documentIn(source);
  if (document?.type === 'array' && document.items()[0]?.string() === 'policy') return checkPolicy(gateway, source);
  const checked = await checkFile(gateway, source);
  if ('faults' in checked) return { file: source.name, ...checked };
  return {
    file: source.name,
    format: checked.format,
    identity: checked.route.program.identity,
    faults: [],
    advice: allAdvice(gateway, checked.route, checked.origins, document?.text()).map((each) => source.place(each)),
    ceiling: ceilingOfDocument(gateway, checked, inputBytes),
  };
}

async function checkDocuments(sources: Source[], options: CheckOptions): Promise<Verdict[]> {
  if (sources.length === 0) return [];
  return withChecker(options, async (gateway) => {
    const verdicts: Verdict[] = [];
    for (const source of sources) verdicts.push(await checkOne(gateway, source, options));
    return verdicts;
  });
}

async function print(verdicts: Verdict[], sources: Source[]): Promise<void> {
  const texts = new Map(sources.map(({ name, text }) => [name, text]));
  for (const { file, line } of verdicts.flatMap(({ faults }) => faults))
    if (line && !texts.has(file)) texts.set(file, (await Source.read(file)).text);
  for (const { file, format, faults, advice = [], ceiling, routes = {} } of verdicts) {
    const count = `${faults.length} fault${faults.length === 1 ? '' : 's'}`;
    for (const each of advice) console.log(faultReport([{ ...each, message: `advice: ${each.message}` }], texts));
    console.log(format ? `${file}: ok (${format})` : `${faultReport(faults, texts)}\n${file}: ${count}`);
    if (ceiling) console.log(`  ${describeCeiling(ceiling)}`);
    for (const [name, each] of Object.entries(routes)) console.log(`  ${printable(name)}: ${describeCeiling(each)}`);
  }
}

export async function check(files: string[], options: CheckOptions): Promise<void> {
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
