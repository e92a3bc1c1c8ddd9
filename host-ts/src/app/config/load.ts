import { dirname, resolve } from 'node:path';
import { surroundingsOf } from '../../authoring/check/surroundings.ts';
import type { Environment } from '../../base/environment.ts';
import type { Fault } from '../../base/errors.ts';
import { faultsOf } from '../../base/errors.ts';
import { toPointer } from '../../base/json/error.ts';
import { write } from '../../base/json/write.ts';
import { faultsOfIssues } from '../../base/source/section.ts';
import type { Source } from '../../base/source/source.ts';
import { SourceError } from '../../base/source/source-error.ts';
import { importPlugin } from '../../gateway/plugins/import.ts';
import type { LoadedPlugin } from '../../gateway/plugins/types.ts';
import type { Settings } from '../../gateway/settings.ts';
import type { Core } from '../../ir/lua/core.ts';
import { DEFAULT_PROFILE, STOCK_PROFILES } from '../../ir/policy/default-profile.ts';
import type { Policy } from '../../ir/policy/types.ts';
import { admitPolicy } from '../../ir/programs.ts';
import { admitEnvelope, buildCallers } from './keys.ts';
import { Loading } from './loading.ts';
import { buildCatalog } from './offers/build-catalog.ts';
import { checkListing, loadMiddlewares, loadRoutes } from './routes.ts';
import { type Config, configSchema } from './schema.ts';

/** A configuration whose shape is right, and where it came from. */
export interface ParsedConfig {
  config: Config;
  source: Source;
  /** Unknown keys, which `loadSettings` reports along with the faults it finds. */
  faults: readonly Fault[];
}

export function parseConfig(source: Source, value: unknown = source.value()): ParsedConfig {
  if (value === null) throw new SourceError([{ file: source.name, message: 'the file is empty' }]);
  // A section whose entries are all commented out reads as null.
  const isMapping = typeof value === 'object' && !Array.isArray(value);
  const given = structuredClone(
    isMapping ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null)) : value,
  );
  // Compiling the schema takes longer than the one parse that it would speed up.
  const parsed = configSchema.safeParse(given, { jitless: true });
  if (parsed.success) return { config: parsed.data, source, faults: [] };
  const faults = faultsOfIssues(parsed.error.issues);
  for (const issue of parsed.error.issues) {
    if (issue.code !== 'unrecognized_keys') throw new SourceError(faults.map((fault) => source.place(fault)));
    const holder = issue.path.reduce((parent: object, step) => Reflect.get(parent, step), given as object);
    for (const key of issue.keys) Reflect.deleteProperty(holder, key);
  }
  return { config: configSchema.parse(given), source, faults };
}

export interface LoadedSettings extends Settings {
  /** Every file that was read: the configuration, its documents and its plugins' modules. */
  files: readonly string[];
}

/** Admits every policy, route and middleware, and reports all faults at once. */
export async function loadSettings(
  parsed: ParsedConfig,
  core: Core,
  env: Environment,
  storedUsers?: ReadonlySet<string>,
): Promise<LoadedSettings> {
  const { config, source } = parsed;
  const loading = new Loading(source);
  const fieldFaults = await core.fieldFaults(config.fields);
  loading.faults.push(...parsed.faults, ...fieldFaults);
  // Left in, a field at fault would be blamed on every policy.
  const isSound = (name: string) => !fieldFaults.some(({ path }) => path === toPointer(['fields', name]));
  const fields = Object.fromEntries(Object.entries(config.fields).filter(([name]) => isSound(name)));
  const at = <Result>(path: PropertyKey[], work: Promise<Result>) =>
    work.catch((error) => {
      for (const fault of faultsOf(error)) loading.fault(path, fault);
      return undefined;
    });

  const catalog = await buildCatalog({ ...config, fields }, env, loading.faults);
  const envelope = config.envelope && (await at(['envelope'], admitEnvelope(core, config.envelope, fields)));
  const profiles = new Map<string, Policy>();
  for (const [name, term] of Object.entries({ ...STOCK_PROFILES, ...config.profiles })) {
    const policy = await at(['profiles', name], admitPolicy(core, write(term), fields));
    // A stand-in keeps a profile at fault from being blamed on every route too. It is never served.
    profiles.set(name, policy ?? (await admitPolicy(core, write(DEFAULT_PROFILE), fields)));
  }
  const users = new Set([...Object.keys(config.users), ...config.keys.map(({ user_id }) => user_id)]);
  const base: Settings = {
    fields,
    catalog,
    credits: Object.fromEntries(Object.entries(config.providers).map(([name, { credits }]) => [name, credits ?? 0])),
    envelope,
    profiles,
    routes: new Map(),
    middlewares: [],
    plugins: await loadPlugins(config, loading),
    directory: dirname(source.name),
    callers: new Map(),
    isUser: (id) => users.has(id) || !!storedUsers?.has(id),
    deadlineMs: config.deadline_ms,
    heartbeatMs: config.heartbeat_ms,
    affinityMs: config.affinity_ms,
    cache: config.cache,
    limits: config.limits,
  };
  const context = { core, ...surroundingsOf(base, Object.keys(config.routes)) };
  checkListing(config.cache?.models, ['cache', 'models'], context, loading);
  const routes = await loadRoutes(config, context, loading);
  const middlewares = await loadMiddlewares(config, context, loading);
  const envelopes = await Promise.all(
    config.keys.map(
      (key, index) => key.envelope && at(['keys', index, 'envelope'], admitEnvelope(core, key.envelope, fields)),
    ),
  );
  const routeNames = Object.keys(config.routes);
  const callers = buildCallers(config.keys, { settings: base, routeNames, envelopes, env, faults: loading.faults });
  loading.throwFaults();
  return { ...base, routes, middlewares, callers, files: [...loading.files].map((file) => resolve(file)) };
}

export async function loadPlugins(config: Config, loading: Loading): Promise<Map<string, LoadedPlugin>> {
  const plugins = new Map<string, LoadedPlugin>();
  for (const [name, path] of Object.entries(config.plugins)) {
    const loaded = await importPlugin(name, loading.file(path));
    if ('configure' in loaded) plugins.set(name, loaded);
    else for (const problem of loaded.problems) loading.fault(['plugins', name], problem);
  }
  return plugins;
}
