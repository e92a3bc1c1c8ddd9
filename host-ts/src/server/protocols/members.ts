/** The request members that are ours, or that bear on routing, in every client protocol. */
import { invalidRequest } from '../../errors.ts';
import type { XRouter } from '../../gateway/x-router.ts';
import type { Json } from '../../json/json.ts';
import { appendMember, write } from '../../json/write.ts';
import type { Body } from '../body.ts';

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

export function takeOurMembers(body: Body): { flowIr?: Json; flowInput?: Json; policyIr?: Json } {
  body.take('x_router');
  return { flowIr: body.take('flow_ir'), flowInput: body.take('flow_input'), policyIr: body.take('policy_ir') };
}

/** For the members that are left to pass through. */
export function refuseModelChoosers(members: ReadonlyMap<string, Json>): void {
  for (const [name, value] of members) {
    const folded = name.toUpperCase().toLowerCase();
    if ((MODEL_CHOOSERS.has(folded) && value.type !== 'null') || (ROUTED_MEMBERS.has(folded) && name !== folded)) {
      throw invalidRequest(name, 'would let the provider choose what to run; use model or policy_ir');
    }
  }
}

/** A provider's reply with our `x_router`, in place of any that a gateway further on added. */
export function withXRouter(reply: Json, hasOne: boolean, xRouter: XRouter): Buffer {
  if (!hasOne) return appendMember(reply, 'x_router', JSON.stringify(xRouter));
  return write(new Map<string, unknown>(reply.members()).set('x_router', xRouter));
}
