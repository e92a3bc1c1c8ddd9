/** The request members that are ours, in every client protocol. */

import type { Json } from '../../base/json/json.ts';
import { appendMember, type Written, write } from '../../base/json/write.ts';
import type { Body } from './body.ts';

export function takeOurMembers(body: Body): { flowIr?: Json; flowInput?: Json; policyIr?: Json } {
  body.take('x_router');
  return { flowIr: body.take('flow_ir'), flowInput: body.take('flow_input'), policyIr: body.take('policy_ir') };
}

/** A provider's reply with our `x_router`, in place of any that a gateway further on added. */
export function partsWithXRouter(reply: Json, hasOne: boolean, xRouter: Written): Buffer[] {
  if (!hasOne) return appendMember(reply, 'x_router', xRouter);
  return [write(new Map<string, unknown>(reply.members()).set('x_router', xRouter))];
}

export function withXRouter(reply: Json, hasOne: boolean, xRouter: Written): Buffer {
  const parts = partsWithXRouter(reply, hasOne, xRouter);
  return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
}
