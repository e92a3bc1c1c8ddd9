import { hash } from 'node:crypto';
import { z } from 'zod';
import type { Fault } from '../core/types.ts';
import type { Caller } from '../gateway/settings.ts';
import { keyLimitsSchema } from '../limits/schema.ts';
import { type Environment, readSecret } from './providers.ts';
import { section } from './section.ts';

const name = z.string().min(1);

export const keySchema = section({
  key_env: name,
  user_id: name.optional(),
  org_id: name.optional(),
  token_id: name.optional(),
  display_name: name.optional(),
  limits: keyLimitsSchema,
});

export function buildCallers(
  keys: z.output<typeof keySchema>[],
  env: Environment,
  faults: Fault[],
): Map<string, Caller> {
  const callers = new Map<string, Caller>();
  for (const [index, { key_env: variable, ...caller }] of keys.entries()) {
    const path = `/keys/${index}/key_env`;
    const key = readSecret(variable, env, path, faults);
    if (key === undefined) continue;
    const digest = hash('sha256', key);
    if (callers.has(digest)) faults.push({ path, message: 'this key is the same as an earlier one' });
    callers.set(digest, { ...caller, account: caller.token_id ?? variable });
  }
  return callers;
}
