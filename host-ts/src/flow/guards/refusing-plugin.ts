import { extended } from '../../base/extended.ts';
import type { PluginNode } from '../../ir/routing-nodes.ts';
import { requestOf } from '../nodes/local-nodes.ts';
import type { Evaluator, RunContext } from '../step.ts';
import type { Value } from '../values.ts';
import { refuseLongRequest } from './long-text.ts';
import { pluginRounds } from './rounds.ts';

/** A plugin that refuses requests is its own block, so it too is shown the text that it has not read. */
export function refusingPlugin(
  node: PluginNode,
  call: (inputs: readonly Value[], context: RunContext) => Promise<Value>,
): Evaluator {
  return (inputs, context) => {
    const { effects, isRereading } = context;
    const { routing } = effects;
    const { guards } = routing;
    const position = isRereading ? undefined : guards?.requestInputOf(node);
    if (position !== undefined) refuseLongRequest(requestOf(inputs[position], routing));
    const first = call(inputs, context);
    if (isRereading || !guards?.refuses(node) || !guards.looksTwice(node)) return first;
    return first.then(async (value) => {
      const { account } = context.cancellation;
      await account.turn();
      // Finding the texts and sifting them each take long in a large request, so they get a turn each.
      if (position !== undefined) context.readings.passages(requestOf(inputs[position], routing));
      await account.turn();
      for (const round of pluginRounds([node], extended(context, { routing, guards })))
        await call(
          inputs.map((given, position) => round(node, position) ?? given),
          context,
        );
      return value;
    });
  };
}
