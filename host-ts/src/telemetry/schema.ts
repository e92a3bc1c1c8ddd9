import * as z from 'zod';
import { section } from '../config/section.ts';
import { receiverUrl } from '../events/url.ts';

export const protocolSchema = z.enum(['http/protobuf', 'http/json']);

export const telemetrySettings = {
  otel: section({
    endpoint: receiverUrl.optional(),
    protocol: protocolSchema.optional(),
    service_name: z.string().min(1).optional(),
    sample_ratio: z.number().min(0).max(1).optional(),
  }).optional(),
};
