/** The second argument of a plugin. */
import { createHmac, hash, randomBytes } from 'node:crypto';
import type { Cancellation } from '../../base/time/cancellation.ts';
import { CREDENTIAL_HEADERS, type Facts } from '../../flow/routing-effects.ts';
import type { PluginNode, Severity } from '../../ir/routing-nodes.ts';
import type { Job } from '../job.ts';
import { type Runtime, whoseEvent } from '../runtime.ts';
import type { PluginContext, PluginFacts } from './define.ts';
import { Refusal } from './run.ts';
import type { PluginSite } from './types.ts';

const KEY_HEADERS = [...CREDENTIAL_HEADERS].filter((name) => name !== 'cookie' && name !== 'proxy-authorization');

/** For callers who show no key in a header. */
let processSecret: string | undefined;

export interface Place {
  runtime: Runtime;
  job: Job;
  node: PluginNode;
  /** The route or middleware. */
  route?: string;
  facts: Facts;
  cancellation: Cancellation;
}

export function siteOf(place: Place): PluginSite {
  return { cancellation: place.cancellation, contextFor: (config, refuses) => new Context(place, config, refuses) };
}

/** Its functions are bound, since a plugin takes them out of it. */
class Context<Config> implements PluginContext<Config> {
  readonly config: Config;
  readonly facts: PluginFacts;
  readonly state: Record<string, unknown>;
  readonly #place: Place;
  readonly #refuses: boolean;
  #signal: AbortSignal | undefined;
  #secret: string | undefined;

  constructor(place: Place, config: Config, refuses: boolean) {
    const { job, node, facts } = place;
    this.#place = place;
    this.#refuses = refuses;
    this.config = config;
    this.facts = shownFacts(facts);
    job.client.pluginStates ??= new Map();
    this.state = job.client.pluginStates.get(node) ?? {};
    job.client.pluginStates.set(node, this.state);
  }

  /** Made when it is asked for, since that takes longer than most plugins do. */
  get signal(): AbortSignal {
    if (this.#signal) return this.#signal;
    const controller = new AbortController();
    this.#place.cancellation.onCancel((reason) => controller.abort(reason));
    this.#signal = controller.signal;
    return this.#signal;
  }

  readonly budgetUsed = () => this.#place.job.client.meter?.pressure() ?? {};

  readonly hold = (bytes: number) => this.#place.cancellation.account.hold(bytes > 0 ? Math.ceil(bytes) : 0);

  readonly refuse = (message: string, { unavailable = false } = {}): never => {
    if (!this.#refuses) throw new TypeError('a plugin that calls "refuse" must say "refuses: true"');
    this.#emit(unavailable ? 'guard.unavailable' : 'request.blocked', unavailable ? 'error' : 'warning', message);
    throw new Refusal(unavailable ? 'guard_unavailable' : 'blocked', message, { node: this.#place.node.label });
  };

  readonly report: PluginContext['report'] = (message, attributes = {}, severity = 'warning') =>
    this.#emit('plugin.report', severity, message, attributes);

  readonly digest = (text: string): string => {
    const { runtime, job } = this.#place;
    if (runtime.recordings) return hash('sha256', String(ordinalOf(text, this.state)));
    this.#secret ??= secretOf(job);
    return createHmac('sha256', this.#secret).update(text).digest('hex');
  };

  #emit(type: string, severity: Severity, message: string, attributes = {}): void {
    const { runtime, job, node, route } = this.#place;
    const where = { route, node_id: node.label, label: node.title, plugin: node.plugin };
    const who = { request_id: job.client.requestId, ...whoseEvent(this.facts) };
    runtime.emit({ ...attributes, type, severity, ...who, ...where, message });
  }
}

const ORDINALS = Symbol('ordinals');

/** A recording must be found again by a process that has no key, so there a text is known only by when it came. */
function ordinalOf(text: string, state: Record<string, unknown> & { [ORDINALS]?: Map<string, number> }): number {
  state[ORDINALS] ??= new Map();
  const ordinals = state[ORDINALS];
  if (!ordinals.has(text)) ordinals.set(text, ordinals.size);
  return ordinals.get(text) as number;
}

/** A caller's key is a secret that every replica is shown, and no provider. */
function secretOf({ client: { headers, caller } }: Job): string {
  const keys = caller.account === undefined ? [] : KEY_HEADERS.flatMap((name) => headers[name] ?? []);
  if (keys.length > 0) return hash('sha256', `plugin digest\n${keys.join('\n').replace(/^bearer +/i, '')}`);
  processSecret ??= randomBytes(32).toString('hex');
  return `${processSecret}${caller.account ?? ''}`;
}

function shownFacts(facts: Facts): PluginFacts {
  const { user_id, org_id, token_id, display_name, requested_model, protocol, operation, stream = false } = facts;
  const header = (name: string) => facts.header(name.toLowerCase());
  const { team_id, localTime } = facts;
  return {
    user_id,
    org_id,
    team_id,
    token_id,
    display_name,
    requested_model,
    protocol,
    operation,
    stream,
    header,
    localTime,
  };
}
