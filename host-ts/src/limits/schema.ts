import { z } from 'zod';
import { section } from '../config/section.ts';

export const limitsSchema = section({
  body_bytes: z
    .int()
    .positive()
    .default(32 * 1024 * 1024),
}).prefault({});

export const keyLimitsSchema = section({}).optional();

export type Limits = z.output<typeof limitsSchema>;
export type KeyLimits = z.output<typeof keyLimitsSchema>;
