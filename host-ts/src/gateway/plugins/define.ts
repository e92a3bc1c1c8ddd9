/** What an operator's plugin is written against. */

import type { Facts } from '../../flow/routing-effects.ts';
import type { Severity } from '../../ir/routing-nodes.ts';
import type { TextKind, TextPass } from '../../wire/reply-texts/slots.ts';
import type { PortType } from './port-types.ts';

/** An integer that a number cannot hold exactly is a bigint. */
export type Plain = null | boolean | number | bigint | string | Plain[] | PlainObject;
export type PlainObject = { [key: string]: Plain | undefined };

/** In the shape of Chat Completions, whichever protocol the caller used. */
export interface PluginRequest {
  messages: PlainObject[];
  /** Every other member but `model` and `stream`, which a plugin cannot set. */
  params: PlainObject;
}

export interface PluginResponse {
  text: string;
  /** In the shape of Chat Completions. */
  toolCalls?: PlainObject[];
}

export interface PortValues {
  request: PluginRequest;
  response: PluginResponse;
  string: string;
  number: number;
  boolean: boolean;
}

export type InputPorts = Record<string, PortType | { type: PortType; required?: boolean }>;
export type OutputPorts = Record<string, PortType | { type: PortType }>;

type ValueOf<Port> = Port extends PortType
  ? PortValues[Port]
  : Port extends { type: infer Type extends PortType }
    ? PortValues[Type] | (Port extends { required: false } ? undefined : never)
    : never;

export type ValuesOf<Ports> = { -readonly [Name in keyof Ports]: ValueOf<Ports[Name]> };

export type PluginFacts = Omit<Facts, 'draw' | 'sent' | 'model' | 'client_api'>;

/** A schema of zod, Valibot, ArkType or another library that follows Standard Schema. It must answer at once. */
export interface ConfigSchema<Config> {
  readonly '~standard': {
    readonly validate: (value: unknown) => unknown;
    readonly types?: { readonly output: Config } | undefined;
  };
}

export interface PluginContext<Config = Plain> {
  /** The node's `config`, or `{}`, as `configSchema` gives it back. */
  config: Config;
  facts: PluginFacts;
  /** Aborted when the caller leaves, the deadline passes or another node fails the request. */
  readonly signal: AbortSignal;
  /** The node's own for one request: every run, and the pass over the reply, get the same object. */
  state: Record<string, unknown>;
  /** Spend over budget, the highest among the caller's key, user and organisation. A period without a budget is absent. */
  budgetUsed(): { day?: number; month?: number; year?: number };
  /** Ends the request with 403, or with 503 if the plugin could not check it. The plugin must say `refuses`. */
  refuse(message: string, options?: { unavailable?: boolean }): never;
  /** Records a `plugin.report` event. */
  report(message: string, attributes?: Record<string, string | number | boolean>, severity?: Severity): void;
  /** A hash in hexadecimal that stays the same for one caller's key, and that no provider or other caller can compute. */
  digest(text: string): string;
  /** Charges memory to the request until it is answered. If there is no room, it ends the request with 413 or 429. */
  hold(bytes: number): void;
}

export type { TextKind, TextPass };

type Configured<Value, Config> = Value | ((config: Config) => Value);

export interface Plugin<
  Inputs extends InputPorts = InputPorts,
  Outputs extends OutputPorts = OutputPorts,
  Config = Plain,
> {
  /** For the console's palette and the JSON Schema. */
  summary?: string;
  /** Each node's `config` is checked against it when its document is loaded. */
  configSchema?: ConfigSchema<Config>;
  /** Each is required unless it says `required: false`. */
  inputs: Configured<Inputs, Config>;
  outputs: Configured<Outputs, Config>;
  /** Whether it may call `refuse`. Such a plugin runs where a block would, also for calls that are not chat. */
  refuses?: Configured<boolean, Config>;
  /**
   * One that takes and gives a request is run as a mask on every other text that leaves for a model. False is for one
   * that hides nothing, and true for one that must be applied although it rewrites even innocent text.
   */
  mask?: boolean;
  /** One that refuses, or that a block depends on, is run again with the texts outside the messages, unless this is false. */
  guard?: boolean;
  /** Must give every output. */
  run(
    inputs: ValuesOf<Inputs>,
    context: PluginContext<Config>,
  ): ValuesOf<NoInfer<Outputs>> | Promise<ValuesOf<NoInfer<Outputs>>>;
  /** Called as each text of the answer begins, streamed or not. Without a pass, that text goes on as it is. */
  reply?(kind: TextKind, context: PluginContext<Config>): TextPass | undefined;
}

/** Types `run` from the declared ports. */
export function definePlugin<const Inputs extends InputPorts, const Outputs extends OutputPorts, Config = Plain>(
  plugin: Plugin<Inputs, Outputs, Config>,
): Plugin<Inputs, Outputs, Config> {
  return plugin;
}
