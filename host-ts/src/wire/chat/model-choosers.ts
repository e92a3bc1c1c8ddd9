import { invalidRequest } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { foldedName } from '../../base/lower-name.ts';

// With these OpenRouter, LiteLLM and others pick a model that the envelope never saw.
const MODEL_CHOOSERS = new Set([
  'models',
  'preset',
  'fallbacks',
  'context_window_fallbacks',
  'content_policy_fallbacks',
]);
// Servers written in Go match member names in any case, so "Model" would overrule the offer's.
const ROUTED_MEMBERS = new Set(['model', 'messages', 'stream']);

/** For the members that are left to pass through. */
export function refuseModelChoosers(members: ReadonlyMap<string, Json>): void {
  for (const [name, value] of members) {
    const folded = foldedName(name);
    if ((MODEL_CHOOSERS.has(folded) && value.type !== 'null') || ROUTED_MEMBERS.has(folded)) {
      throw invalidRequest(name, 'would let the provider choose what to run; use model or policy_ir');
    }
  }
}
