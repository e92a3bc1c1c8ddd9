import type { Environment } from '../../base/environment.ts';
import { Source } from '../../base/source/source.ts';
import { systemClock } from '../../base/time/clock.ts';
import { Conversations } from '../../gateway/conversations/conversations.ts';
import { Gateway } from '../../gateway/gateway.ts';
import type { Runtime } from '../../gateway/runtime.ts';
import { Core } from '../../ir/lua/core.ts';
import type { VmName } from '../../ir/lua/vm.ts';
import { LocalBreakers } from '../../upstream/health/breakers.ts';
import { HttpTransport } from '../../upstream/transport/http-transport.ts';
import { configOfEnvironment } from './environment.ts';
import { loadSettings, type ParsedConfig, parseConfig } from './load.ts';
import type { OpenRecordings, RecordingOptions } from './open-recordings.ts';
import type { Config, ConfigInput } from './schema.ts';

export interface OpenOptions extends RecordingOptions {
  /** A file's path, or the configuration itself. Unless a file lists providers, they come from the environment. */
  config?: string | ConfigInput;
  /** Providers and offers beside the configuration's own. */
  beside?: Pick<Config, 'providers' | 'offers'>;
  /** Whether a call that has just been recorded is replayed when it comes again. */
  reusesOwnRecordings?: boolean;
  /** The users of the keys in the ledger. The set may grow. */
  storedUsers?: ReadonlySet<string>;
  env?: Environment;
  lua?: VmName;
  /** Replaces the real clock, transport or randomness. */
  runtime?: Partial<Runtime>;
}

export interface OpenGateway {
  gateway: Gateway;
  config: Config;
  /** Says that answers are replayed, where they are. */
  replay: string | undefined;
  read: ReadConfig;
  /** Every file that was read. */
  files: readonly string[];
  close(): Promise<void>;
}

export interface ReadConfig {
  parsed: ParsedConfig;
  recordings?: OpenRecordings;
}

/** A reload passes what was read at the start. It keeps those recordings, and never opens any. */
export async function readConfig(options: OpenOptions, first?: ReadConfig): Promise<ReadConfig> {
  const { config: given, beside } = options;
  if (given === undefined) return withProviders(undefined, options, first);
  const parsed =
    typeof given === 'object'
      ? parseConfig(new Source('configuration', ''), given)
      : parseConfig(await Source.read(given));
  Object.assign(parsed.config.providers, beside?.providers);
  parsed.config.offers.push(...(beside?.offers ?? []));
  return withProviders(parsed, options, first);
}

export const listsProviders = ({ config }: ParsedConfig) =>
  Object.keys(config.providers).length > 0 || config.offers.length > 0;

/** Where no file lists providers, they come from the usual variables, or else the examples' replay stands in. */
export async function withProviders(
  file: ParsedConfig | undefined,
  options: OpenOptions,
  first?: ReadConfig,
): Promise<ReadConfig> {
  const isListed = !!file && listsProviders(file);
  const isWhole = isListed || typeof options.config === 'object';
  const found = isWhole ? undefined : configOfEnvironment(options.env ?? process.env);
  const hasProviders = isWhole || !!found;
  const needsRecordings = !first && (options.record || options.replay || !hasProviders);
  const recordings = needsRecordings
    ? await (await import('./open-recordings.ts')).openRecordings(options, hasProviders)
    : first?.recordings;
  const offline = recordings?.offline;
  const ofEnvironment = () => parseConfig(new Source('environment', ''), (offline ? undefined : found) ?? {});
  if (offline) return { parsed: offline(file ?? ofEnvironment(), isListed), recordings };
  if (file && isWhole) return { parsed: file, recordings };
  const parsed = ofEnvironment();
  if (!file) return { parsed, recordings };
  const { providers, offers, default_model } = parsed.config;
  return { parsed: { ...file, config: { default_model, ...file.config, providers, offers } }, recordings };
}

export async function openGateway(options: OpenOptions): Promise<OpenGateway> {
  return assembleGateway(await readConfig(options), options);
}

/** Puts a gateway together from its configuration. */
export async function assembleGateway({ parsed, recordings }: ReadConfig, options: OpenOptions): Promise<OpenGateway> {
  const { env = process.env, lua, runtime: overrides } = options;
  const { config } = parsed;
  const clock = overrides?.clock ?? systemClock;
  const runtime: Runtime = {
    core: overrides?.core ?? (await Core.create({ vm: lua ?? config.lua })),
    transport: new HttpTransport(config.connect_timeout_ms),
    breakers: new LocalBreakers(clock),
    conversations: new Conversations(clock),
    recordings: recordings?.recordings,
    clock,
    random: Math.random,
    wallClock: Date.now,
    emit: () => {},
    ...overrides,
  };
  const close = async () => {
    await runtime.transport.close();
    if (!overrides?.core) await runtime.core.close();
  };
  try {
    const settings = await loadSettings(parsed, runtime.core, env, options.storedUsers);
    await recordings?.onLoad(config, settings.catalog);
    return {
      gateway: new Gateway(settings, runtime),
      files: settings.files,
      config,
      read: { parsed, recordings },
      replay: recordings?.notice,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
