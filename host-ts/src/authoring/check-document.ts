/** The one check of a route's document, in any format. */

import type { Fault } from '../base/errors.ts';
import { faultsOf, quote } from '../base/errors.ts';
import { fromPointer, toPointer } from '../base/json/error.ts';
import type { Json } from '../base/json/json.ts';
import { valueAt } from '../base/json/value-at.ts';
import type { Route } from '../gateway/settings.ts';
import type { Core } from '../ir/lua/core.ts';
import type { Fields, FlowLimits } from '../ir/plan.ts';
import { admitProgram } from '../ir/programs.ts';
import type { Compiled, Compiler, Surroundings } from './check/compiler.ts';
import { readFlow } from './check/flow-names.ts';
import { impossibleSelects } from './check/known-choices.ts';
import { idleMasks, withStockPlugins } from './check/plugins.ts';
import type { Format } from './diagram/types.ts';
import { compilePipeline, isPipeline } from './pipeline/index.ts';
import { compileRouteLogic, isRouteLogic } from './route-logic/index.ts';

export type { Format };

/** For loaded settings, `{ core, ...surroundingsOf(settings) }`. */
export interface DocumentContext extends Surroundings {
  core: Core;
  fields: Fields;
  limits?: FlowLimits;
}

export interface CheckedDocument extends Omit<Compiled, 'embeds'> {
  format: Format;
  route: Route;
}

const UNKNOWN_FORMAT =
  'this is not a flow (["flow", {...}]), a pipeline ({"graph": {"nodes", "edges"}}) or route logic ({"version": 2, "routingMode", ...})';

const FORMATS: { format: Format; recognizes(document: Json): boolean; compile: Compiler }[] = [
  { format: 'flow', recognizes: (document) => document.type === 'array', compile: readFlow },
  { format: 'pipeline', recognizes: isPipeline, compile: compilePipeline },
  { format: 'route-logic', recognizes: isRouteLogic, compile: compileRouteLogic },
];

/** Gives the admitted route, or all the faults, each at its place in the author's document. */
export async function checkDocument(
  document: Json,
  context: DocumentContext,
): Promise<CheckedDocument | { faults: Fault[] }> {
  const found = FORMATS.find(({ recognizes }) => recognizes(document));
  if (!found) return { faults: [{ path: '', message: UNKNOWN_FORMAT }] };
  const { format, compile } = found;
  const plugins = await withStockPlugins(context.plugins, document);
  const result: (Compiled & { faults?: Fault[] }) | { faults: Fault[] } = compile(document, { ...context, plugins });
  if (!('flow' in result)) return result;
  const { flow, origins, references, embeds, faults = [] } = result;
  const compiled = format !== 'flow';
  if (!compiled) faults.push(...impossibleSelects(document));
  try {
    const program = await admitProgram(context.core, flow, context.fields, '', context.limits);
    if (faults.length === 0) faults.push(...idleMasks(program.plan, plugins, origins));
    if (faults.length === 0 && context.directory && plugins.get('fitted-model')?.isStock) {
      const { loadFittedModels } = await import('./check/fitted-models.ts');
      faults.push(...(await loadFittedModels(program.plan, context.directory, origins)));
    }
    if (faults.length > 0) return { faults };
    return { format, route: { program, compiled, embeds }, flow, origins, references };
  } catch (error) {
    const refused = faultsOf(error);
    return { faults: [...(compiled ? atOrigins(refused, origins, document) : refused), ...faults] };
  }
}

/** One node of the author's may have become several, all with the same fault. */
function atOrigins(faults: readonly Fault[], origins: Compiled['origins'], document: Json): Fault[] {
  const distinct = new Map<string, Fault>();
  for (const fault of faults) {
    const { node, path = '' } = origins.get(fault.node ?? '') ?? {};
    const placed = { ...fault, node, path, ...atSetting(fault, fromPointer(path), document) };
    distinct.set(`${placed.path}\n${placed.message}`, placed);
  }
  return [...distinct.values()];
}

/** Most options of the IR have the names of the author's settings, which stand in the node, its `data` or its `config`. */
function atSetting({ path, message }: Fault, origin: string[], document: Json): Partial<Fault> {
  const [, , option, ...within] = fromPointer(path);
  if (option === undefined) return {};
  const isWritten = (steps: string[]) => valueAt(document, steps);
  const setting = [['data'], ['data', 'config'], []].map((holder) => [...origin, ...holder, option]).find(isWritten);
  if (!setting) return {};
  const exact = [...setting, ...within];
  return { path: toPointer(isWritten(exact) ? exact : setting), message: `${quote(option)}: ${message}` };
}
