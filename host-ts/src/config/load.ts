import { hash } from 'node:crypto';
import { dirname, isAbsolute, join } from 'node:path';
import type { Core } from '../core/core.ts';
import type { Fault } from '../core/types.ts';
import { Failure } from '../errors.ts';
import { admitPolicy, admitProgram, admitted, type Program } from '../gateway/programs.ts';
import type { Caller, Route, Settings } from '../gateway/settings.ts';
import { toPointer } from '../json/error.ts';
import { write } from '../json/write.ts';
import { compilePredicate } from '../policy/compile.ts';
import type { Policy } from '../policy/types.ts';
import { buildCatalog } from './offers.ts';
import { type Environment, readSecret } from './providers.ts';
import { type Config, configSchema, faultsOfIssues } from './schema.ts';
import { Source } from './source.ts';
import { SourceError } from './source-error.ts';

/** Eligible, healthy, cheapest input price first, up to four tried. A request at fault is not sent on. */
export const DEFAULT_PROFILE = [
  'policy',
  ['and', ['meets_req'], ['not', ['is', 'breaker_open']], ['not', ['is', 'disabled']]],
  ['neg', ['field', 'price_in']],
  ['top_k', 4, ['argmax']],
  ['id'],
  [
    'override',
    ['override', ['always', { action: 'next_candidate' }], 'bad_request', { action: 'abort' }],
    'content_filter',
    { action: 'abort' },
  ],
];

/** A configuration whose shape is right, and where it came from. */
export interface ParsedConfig {
  config: Config;
  source: Source;
  /** Unknown keys, which `loadSettings` reports along with the faults it finds. */
  faults: readonly Fault[];
}

export function parseConfig(source: Source, value: unknown = source.value()): ParsedConfig {
  if (value === null) throw new SourceError([`${source.name}: the file is empty`]);
  // A section whose entries are all commented out reads as null.
  const isMapping = typeof value === 'object' && !Array.isArray(value);
  const given = structuredClone(
    isMapping ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null)) : value,
  );
  const parsed = configSchema.safeParse(given);
  if (parsed.success) return { config: parsed.data, source, faults: [] };
  const faults = faultsOfIssues(parsed.error.issues);
  for (const issue of parsed.error.issues) {
    if (issue.code !== 'unrecognized_keys') throw new SourceError(faults.map((fault) => source.describe(fault)));
    const holder = issue.path.reduce((parent: object, step) => Reflect.get(parent, step), given as object);
    for (const key of issue.keys) Reflect.deleteProperty(holder, key);
  }
  return { config: configSchema.parse(given), source, faults };
}

/** Admits every policy and route, and reports all faults at once. */
export async function loadSettings(parsed: ParsedConfig, core: Core, env: Environment): Promise<Settings> {
  const { config, source } = parsed;
  const fieldFaults = await core.fieldFaults(config.fields);
  const faults = [...parsed.faults, ...fieldFaults];
  // Left in, a field at fault would be blamed on every policy.
  const isSound = (name: string) => !fieldFaults.some(({ path }) => path === toPointer(['fields', name]));
  const fields = Object.fromEntries(Object.entries(config.fields).filter(([name]) => isSound(name)));
  const inOtherFiles: string[] = [];
  const at = async <Result>(path: PropertyKey[], work: Promise<Result>): Promise<Result | undefined> => {
    try {
      return await work;
    } catch (error) {
      if (error instanceof SourceError) inOtherFiles.push(...error.lines);
      else faults.push(...faultsOf(error).map((fault) => ({ ...fault, path: toPointer(path) + fault.path })));
      return undefined;
    }
  };
  const admitEnvelope = async (term: unknown) =>
    compilePredicate(admitted(await core.admitTerm(write(term), fields, 'Pred')), fields);

  const catalog = await buildCatalog({ ...config, fields }, env, faults);
  const envelope = config.envelope && (await at(['envelope'], admitEnvelope(config.envelope)));
  const profiles = new Map<string, Policy>();
  for (const [name, term] of Object.entries({ default: DEFAULT_PROFILE, ...config.profiles })) {
    const policy = await at(['profiles', name], admitPolicy(core, write(term), fields));
    if (policy) profiles.set(name, policy);
  }
  const routes = new Map<string, Route>();
  for (const [name, route] of Object.entries(config.routes)) {
    const loading =
      typeof route === 'string'
        ? Source.read(isAbsolute(route) ? route : join(dirname(source.name), route)).then(
            (file) => loadProgram(file, core, { fields }),
            ({ message }: SourceError) =>
              Promise.reject(new SourceError([source.describe({ path: toPointer(['routes', name]), message })])),
          )
        : admitProgram(core, write(route), fields);
    const program = await at(['routes', name], loading);
    if (program) routes.set(name, { program, compiled: false, embeds: false });
  }
  const callers = buildCallers(config, env, faults);

  const lines = [...faults.map((fault) => source.describe(fault)), ...inOtherFiles];
  if (lines.length > 0) throw new SourceError(lines);
  const credits = Object.fromEntries(
    Object.entries(config.providers).map(([name, provider]) => [name, provider.credits ?? 0]),
  );
  const { deadline_ms: deadlineMs, heartbeat_ms: heartbeatMs, limits } = config;
  return {
    fields,
    catalog,
    credits,
    envelope,
    profiles,
    routes,
    middlewares: [],
    plugins: new Map(),
    callers,
    deadlineMs,
    heartbeatMs,
    maxBodyBytes: limits.body_bytes,
  };
}

export async function loadProgram(file: Source, core: Core, { fields }: Pick<Config, 'fields'>): Promise<Program> {
  const document = file.json().raw();
  try {
    return await admitProgram(core, document, fields);
  } catch (error) {
    throw new SourceError(faultsOf(error).map((fault) => file.describe(fault)));
  }
}

function faultsOf(error: unknown): readonly Fault[] {
  if (error instanceof Failure && error.details.faults) return error.details.faults;
  throw error;
}

function buildCallers({ keys }: Config, env: Environment, faults: Fault[]): Map<string, Caller> {
  const callers = new Map<string, Caller>();
  for (const [index, { key_env: variable, ...caller }] of keys.entries()) {
    const path = `/keys/${index}/key_env`;
    const key = readSecret(variable, env, path, faults);
    if (key === undefined) continue;
    const digest = hash('sha256', key);
    if (callers.has(digest)) faults.push({ path, message: 'this key is the same as an earlier one' });
    callers.set(digest, caller);
  }
  return callers;
}
