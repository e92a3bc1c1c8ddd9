import type { ServerResponse } from 'node:http';
import type * as z from 'zod';
import type { Failure } from '../../base/errors.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { Job } from '../../gateway/job.ts';
import type { ClientRequest, ErrorWriter } from '../../wire/client/protocol.ts';
import type { Service } from '../service/service.ts';
import type { EventStream } from './event-stream.ts';

export interface HttpCall extends ClientRequest {
  service: Service;
  /** The version that the request began with. */
  gateway: Gateway;
  job: Job;
  response: ServerResponse;
  /** Set by an endpoint that streams, so that a late failure becomes an event. */
  stream?: EventStream;
  /** Set by an endpoint that tells of a failure in a reply with status 200, so that the event has the real outcome. */
  failure?: Failure;
}

export interface Endpoint {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** A template, in which each `{name}` stands for any text, slashes included. */
  path: string;
  /** What logs and metrics call it. By default its path, with `*` for each `{name}`. */
  name?: string;
  /** Needs no key. */
  open?: boolean;
  /** Needs an admin key, when there are keys. */
  admin?: boolean;
  /** A success is routine, as a GET's is, and so no event. Nor is a client that left. */
  quiet?: boolean;
  /** Its query parameters. With these, or under `/x/`, it refuses all others. The vendors' SDKs send some of their own. */
  parameters?: z.ZodRawShape;
  /** Under `/x/`: the members of its body, unless it refuses unknown ones itself. */
  members?: readonly string[] | 'checked';
  /** OpenAI's shape by default. */
  error?: ErrorWriter;
  /** Returns the JSON to answer with, or nothing once it has answered itself. */
  handle(call: HttpCall): Promise<Buffer | Buffer[] | undefined> | Buffer | undefined;
}
