/** Our own endpoints refuse what they do not know, since a filter that is silently ignored gives a wrong answer. */

import { parse } from 'node:querystring';
import type * as z from 'zod';
import { didYouMean, Failure, type Fault, invalidRequest } from '../../base/errors.ts';
import { faultsOfIssues, section } from '../../base/source/section.ts';
import type { Body } from '../../wire/client/body.ts';

const MAX_VALUES = 1000;

const badParameter = (param: string, problem: string) =>
  new Failure('invalid_request', `the query parameter ${param.slice(0, 100)}: ${problem}`, {
    param: param.slice(0, 100),
  });

const hintFor = (name: string, known: readonly string[]) =>
  didYouMean(name, known) || (known.length > 0 ? `; there are ${known.join(', ')}` : '; this endpoint takes none');

/** `key` is one way to send the caller's key, so every endpoint takes it. */
export function refuseUnknownParameters(query: string, shape: z.ZodRawShape = {}): void {
  const known = Object.keys(shape);
  const names = [...new URLSearchParams(query).keys()];
  const stray = names.find((name) => name !== 'key' && !known.includes(name));
  if (stray !== undefined) throw badParameter(stray, `it is unknown${hintFor(stray, known)}`);
  if (names.length > MAX_VALUES) throw badParameter(names.at(-1) as string, `a query has at most ${MAX_VALUES} values`);
}

export function refuseUnknownMembers(body: Body, known: readonly string[] = []): void {
  const [stray] = body.beyond(known);
  if (stray !== undefined) throw invalidRequest(stray, `is an unknown member${hintFor(stray, known)}`);
}

export function readQuery<Shape extends z.ZodRawShape>(shape: Shape, query: string) {
  const { key: _, ...given } = parse(query);
  const result = section(shape).safeParse(given);
  if (result.success) return result.data;
  const { path, message } = faultsOfIssues(result.error.issues)[0] as Fault;
  throw badParameter(path.split('/')[1] ?? '', message);
}
