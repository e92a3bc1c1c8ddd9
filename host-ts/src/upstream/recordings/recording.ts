/** One recorded attempt, as its file has it. */
import { hash } from 'node:crypto';
import * as z from 'zod';
import { ERROR_STATUS, type ErrorCode } from '../../base/errors.ts';
import { CALL_KINDS } from '../../wire/adapter.ts';

export const FORMAT = 'flowir-recording/v1';

const count = z.number().nonnegative();

export const recordingSchema = z.object({
  format: z.literal(FORMAT),
  kind: z.enum(CALL_KINDS),
  /** The family, so that its deployments share their recordings. */
  model: z.string(),
  /** Which of a request's equal calls this is, from the second on. */
  repeat: z.int().optional(),
  request: z.looseObject({}),
  reply: z.looseObject({}).optional(),
  error: z
    .object({
      code: z.enum(Object.keys(ERROR_STATUS) as [ErrorCode]),
      message: z.string(),
      status: z.int().optional(),
      /** The offer could not take the request, so nothing was sent. */
      unfit: z.enum(['always', 'unless_last']).optional(),
    })
    .optional(),
  usage: z
    .object({
      input: count.optional(),
      output: count.optional(),
      cacheRead: count.default(0),
      cacheWrite: count.default(0),
      cacheWrite1h: count.default(0),
      reasoning: count.default(0),
    })
    .optional(),
  cost_usd: count.nullable(),
  latency_ms: count,
});

export type Recording = z.output<typeof recordingSchema>;

/** What a recording is found by. `request` is a call's text. */
export interface RecordedCall extends Pick<Recording, 'kind' | 'model'> {
  request: string;
}

export const FILE_NAME = /\.[0-9a-f]{20}(-\d+)?\.json$/;

/** It begins with the model, for those who read the folder. */
export function stemOf({ kind, model, request }: RecordedCall): string {
  const digest = hash('sha256', `${kind}\n${model}\n${request}`);
  return `${model.replace(/[^\w.-]+|^\./g, '_').slice(0, 60)}.${digest.slice(0, 20)}`;
}

export const fileNameOf = (stem: string, repeat: number) => (repeat > 1 ? `${stem}-${repeat}.json` : `${stem}.json`);
