import type { Json } from '../../base/json/json.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { PluginNode } from '../../ir/routing-nodes.ts';
import type { Passage } from './passages.ts';

/** What the guards of an operator's flow need from the gateway. Without it they read only their inputs. */
export interface GuardEffects {
  /** What the caller wrote outside its request: its own flow, its questions, its `flow_input`. */
  readonly own: readonly Passage[];
  /** Whether the last message stands for something else, such as `flow_input`, and so hides the caller's last. */
  readonly endsWithStandIn: boolean;
  /** Verdicts on windows, for this account alone. */
  readonly verdicts: { get(key: string): Json | undefined; set(key: string, verdict: Json): void };
  /** The position of the input on which a plugin takes the request. */
  requestInputOf(node: PluginNode): number | undefined;
  /** Whether a plugin is to be shown the texts outside the messages too. */
  looksTwice(node: PluginNode): boolean;
  readonly hasMasks: boolean;
  /** What the masks make of texts that are about to be cut up for a model. */
  masked(texts: readonly string[], cancellation: Cancellation): Promise<string[]>;
  /** Whether the plugin can refuse a request itself, with no block. */
  refuses(node: PluginNode): boolean;
}
