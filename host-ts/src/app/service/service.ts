import { isLoopback } from '../../base/loopback.ts';
import { SourceError } from '../../base/source/source-error.ts';
import { systemClock } from '../../base/time/clock.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { Limiter } from '../../gateway/limits/limiter.ts';
import { Payers } from '../../gateway/limits/payers.ts';
import type { Store } from '../../gateway/limits/store.ts';
import type { EventRecord } from '../../gateway/runtime.ts';
import type { Settings } from '../../gateway/settings.ts';
import { Recorder } from '../../ops/events/recorder.ts';
import type { Ledger } from '../../ops/ledger/ledger.ts';
import type { Monitor } from '../../ops/monitor.ts';
import { openStore, sharedStoreOf } from '../../ops/store/open.ts';
import { Tally } from '../../ops/telemetry/tally.ts';
import { Tracing } from '../../ops/telemetry/tracing.ts';
import { loadSettings } from '../config/load.ts';
import { LoadingError } from '../config/loading.ts';
import { assembleGateway, type OpenGateway, type OpenOptions, readConfig } from '../config/open.ts';
import type { Config } from '../config/schema.ts';
import { type Books, dataFolderOf, openBooks } from '../operate/books.ts';
import type { Keyring } from '../operate/keyring.ts';
import { FileWatch } from './file-watch.ts';
import { keepFixedSettings } from './fixed-settings.ts';

export interface ServiceOptions extends OpenOptions {
  /** Where the log goes. Without it nothing is logged. */
  output?: NodeJS.WritableStream;
}

interface Parts {
  watch: FileWatch;
  opened: OpenGateway;
  books: Books;
  store: Store;
  monitors: Monitor[];
  recorder: Recorder;
}

const linesOf = (error: unknown) => (error instanceof SourceError ? error.lines : [String(error)]);

/** A gateway in service, with all that outlives a version of its configuration. */
export class Service {
  gateway: Gateway;
  config: Config;
  /** Says that answers are replayed, where they are. */
  readonly replay: string | undefined;
  readonly store: Store;
  readonly ledger: Ledger;
  readonly keyring: Keyring;
  readonly limiter: Limiter;
  readonly monitors: Monitor[];
  readonly recorder: Recorder;
  readonly tally = new Tally();
  private readonly opened: OpenGateway;
  private readonly options: ServiceOptions;
  private readonly watch: FileWatch;
  private host = '127.0.0.1';
  private reloads: Promise<readonly string[]> = Promise.resolve([]);
  private isClosed = false;

  private constructor(options: ServiceOptions, { watch, opened, books, store, monitors, recorder }: Parts) {
    this.options = options;
    this.watch = watch;
    this.opened = opened;
    this.gateway = opened.gateway;
    this.config = opened.config;
    this.replay = opened.replay;
    this.store = store;
    this.ledger = books.ledger;
    this.keyring = books.keyring;
    this.limiter = new Limiter(store, new Payers(opened.config), async (event, name, until) => {
      if (await this.ledger.isFirstToTell(name, until)) this.gateway.runtime.emit(event);
    });
    this.ledger.documents.learn(opened.gateway.settings);
    this.monitors = monitors;
    this.recorder = recorder;
    monitors.push(recorder, { onRequest: (request) => this.tally.add(request, this.gateway.settings.catalog) });
  }

  static async open(options: ServiceOptions): Promise<Service> {
    const { env = process.env, output, runtime: overrides } = options;
    const watch = new FileWatch();
    const read = await readConfig(options);
    const { config } = read.parsed;
    const monitors: Monitor[] = [];
    // A store that is away at the start says so before anything listens.
    let early: EventRecord[] | undefined = [];
    const emit = (event: EventRecord) => {
      early?.push(event);
      overrides?.emit?.(event);
      for (const monitor of monitors) monitor.onEvent?.(event);
    };
    const { clock = systemClock, wallClock = Date.now } = overrides ?? {};
    const address = sharedStoreOf(config, env);
    // The ledger's thread starts while this one loads the settings.
    const books = openBooks(config, dataFolderOf(config, options.config, env), { env, wallClock, emit });
    books.ready.catch(() => {});
    const context = { config, env, output, emit, wallClock };
    let store: Store | undefined;
    let opened: OpenGateway | undefined;
    let recorder: Recorder;
    try {
      // A shared store gets what only the ledger knows before it judges a request.
      if (address) await books.ready;
      store = await openStore(address, { clock, wallClock, emit, spend: books.spend });
      const runtime = { breakers: store.breakers, conversations: store.conversations, ...overrides, emit };
      opened = await assembleGateway(read, { ...options, runtime, storedUsers: books.keyring.users });
      await watch.afterLoad(opened.files);
      await books.ready;
      recorder = new Recorder(context, books.ledger);
    } catch (error) {
      await opened?.close();
      await store?.close();
      await books.ledger.close();
      throw error;
    }
    books.ledger.keepExpiring();
    const service = new Service(options, { watch, opened, books, store, monitors, recorder });
    const tracing = new Tracing(context);
    await tracing.ready;
    monitors.push(tracing);
    for (const event of early) for (const monitor of monitors) monitor.onEvent?.(event);
    early = undefined;
    return service;
  }

  /** Undefined when the configuration is not a file. */
  get configFile(): string | undefined {
    return typeof this.options.config === 'string' ? this.options.config : undefined;
  }

  /** Whether callers need a key under these settings. They do while the ledger may have keys that cannot be read. */
  needsKeys({ callers }: Settings): boolean {
    return callers.size > 0 || this.keyring.byId.size > 0 || !this.ledger.knowsKeys;
  }

  /** Refuses an address that others can reach unless there are keys, now and at every reload. */
  listenOn(host: string): void {
    this.requireKeys(host, this.gateway.settings);
    this.host = host;
  }

  private requireKeys(host: string, settings: Settings): void {
    if (this.needsKeys(settings) || isLoopback(host)) return;
    throw new SourceError([
      `cannot listen on ${host} with no keys: anyone could spend your provider keys; ` +
        'add "keys" to the configuration, or run "flowir keys create --admin"',
    ]);
  }

  /** Even on loopback, since a proxy may stand in front. */
  private keepKeys({ callers }: Settings): void {
    if (this.gateway.settings.callers.size === 0 || callers.size > 0 || this.keyring.byId.size > 0) return;
    throw new SourceError([
      'keys: a reload with no keys would let anyone call the gateway; keep one, or restart it if that is meant',
    ]);
  }

  /** Reloads whenever the configuration, or a file that it names, changes. */
  watchFiles(): void {
    void this.watch.poll(() => this.reload());
  }

  /** Reads the configuration again, after any reload under way. Gives its faults; with any, nothing changes. */
  reload(): Promise<readonly string[]> {
    this.reloads = this.reloads.then(() =>
      this.isClosed
        ? []
        : this.load().then(
            () => [],
            (error) => this.refuse(error),
          ),
    );
    return this.reloads;
  }

  /** The faults that the files have now, found without serving them. */
  async faultsOnDisk(): Promise<readonly string[]> {
    try {
      await this.read();
      return [];
    } catch (error) {
      return linesOf(error);
    }
  }

  private async read() {
    const { parsed } = await readConfig(this.options, this.opened.read);
    const { env = process.env } = this.options;
    return { parsed, settings: await loadSettings(parsed, this.gateway.runtime.core, env, this.keyring.users) };
  }

  private async load(): Promise<void> {
    // The environment of a running process does not change.
    if (this.options.config === undefined) return;
    const { runtime } = this.gateway;
    await this.watch.beforeLoad();
    const { parsed, settings } = await this.read();
    await this.watch.afterLoad(settings.files);
    this.requireKeys(this.host, settings);
    this.keepKeys(settings);
    const { config, needRestart } = keepFixedSettings(this.config, parsed.config);
    this.gateway = new Gateway(settings, runtime);
    this.config = config;
    this.limiter.payers = new Payers(config);
    this.ledger.documents.learn(settings);
    for (const monitor of this.monitors) monitor.reconfigure?.(config);
    runtime.emit({ type: 'reloaded', severity: 'info', message: 'the configuration was reloaded' });
    if (needRestart.length === 0) return;
    const message = `restart to apply the change to ${needRestart.join(', ')}`;
    runtime.emit({ type: 'restart_needed', severity: 'warning', message, settings: needRestart });
  }

  private async refuse(error: unknown): Promise<readonly string[]> {
    if (error instanceof LoadingError) await this.watch.afterLoad(error.files);
    const faults = linesOf(error);
    const message = 'the configuration has faults, so the last good version stays in service';
    this.gateway.runtime.emit({ type: 'reload_failed', severity: 'error', message, faults });
    return faults;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.watch.stop();
    await this.reloads;
    await this.opened.close();
    await this.recorder.catchUp();
    await this.store.close();
    await this.ledger.close();
    await Promise.all(this.monitors.map((monitor) => monitor.close?.()));
  }
}
