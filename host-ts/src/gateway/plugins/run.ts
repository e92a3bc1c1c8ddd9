/** Calls into a plugin's own code. The caller learns only which plugin failed; why goes to standard error. */
import { Failure, quote } from '../../base/errors.ts';
import type { Value } from '../../flow/values.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';
import type { Plain, Plugin, TextKind, TextPass } from './define.ts';
import type { Ports } from './port-types.ts';
import { PortCrossing } from './ports.ts';
import type { PluginSite } from './types.ts';

interface Hosted extends Ports {
  name: string;
  plugin: Plugin;
  refuses: boolean;
  config(): Plain;
}

/** What `refuse` throws through the plugin's code. */
export class Refusal extends Failure {}

function failureOf({ name }: Hosted, cause: unknown): Failure {
  // Neither a limit of the gateway's nor a fault in the request is the plugin's.
  if (cause instanceof Refusal || (cause instanceof Failure && (cause.details.limit ?? cause.details.param)))
    return cause;
  const failure = new Failure('plugin_failed', `the plugin ${quote(name)} failed`);
  console.error('%s:', failure.message, cause);
  return failure;
}

export function runPlugin(
  hosted: Hosted,
  inputs: ReadonlyMap<string, Value>,
  request: ChatRequest,
  site: PluginSite,
): Promise<ReadonlyMap<string, Value>> {
  const { cancellation } = site;
  return new Promise((resolve, reject) => {
    const stopListening = cancellation.onCancel(reject);
    if (cancellation.reason) return;
    callPlugin(hosted, inputs, request, site)
      .then(resolve, (cause) => cancellation.reason ?? reject(failureOf(hosted, cause)))
      .finally(stopListening);
  });
}

async function callPlugin(hosted: Hosted, given: ReadonlyMap<string, Value>, request: ChatRequest, site: PluginSite) {
  const { account } = site.cancellation;
  const givesRequest = Object.values(hosted.outputs).some(({ type }) => type === 'request');
  const crossing = new PortCrossing(request, givesRequest, account);
  try {
    await account.turn();
    const inputs = showInputs(hosted, given, crossing);
    await account.turn();
    const results = await hosted.plugin.run(inputs, site.contextFor(hosted.config(), hosted.refuses));
    await account.turn();
    return takeOutputs(hosted, results, crossing);
  } finally {
    crossing.release();
  }
}

function showInputs({ inputs }: Hosted, given: ReadonlyMap<string, Value>, crossing: PortCrossing) {
  const shown = Object.entries(inputs).flatMap(([port, { type, required }]) => {
    const wired = given.get(port);
    if (!wired && !required) return [];
    const value = wired && crossing.show(type, wired);
    if (value === undefined) throw new TypeError(`the input ${quote(port)} was given no ${type}`);
    return [[port, value] as const];
  });
  return Object.fromEntries(shown);
}

function takeOutputs(hosted: Hosted, results: Record<string, unknown> | undefined, crossing: PortCrossing) {
  const outputs = new Map<string, Value>();
  for (const [port, { type }] of Object.entries(hosted.outputs)) {
    const value = crossing.take(type, results?.[port]);
    if (!value) throw new TypeError(`the output ${quote(port)} must be a ${type}`);
    outputs.set(port, value);
  }
  return outputs;
}

export function guardedPass(hosted: Hosted, kind: TextKind, site: PluginSite): TextPass | undefined {
  const guarded = <Result>(work: () => Result): Result => {
    try {
      return work();
    } catch (cause) {
      throw failureOf(hosted, cause);
    }
  };
  const text = (given: unknown) => {
    if (typeof given === 'string') return given;
    throw new TypeError('"write" and "end" must give a string');
  };
  const pass = guarded(() => hosted.plugin.reply?.(kind, site.contextFor(hosted.config(), hosted.refuses)));
  return (
    pass && { write: (piece) => guarded(() => text(pass.write(piece))), end: () => guarded(() => text(pass.end())) }
  );
}
