/** The reference and the host give one reply to any request. */
import fc from 'fast-check';
import { candidate, context } from '../generators/candidates.ts';
import { damaged } from '../generators/edits.ts';
import { flow, runRequest } from '../generators/flows.ts';
import { recordMap, value } from '../generators/json-text.ts';
import { dataDraft } from '../generators/nodes.ts';
import { type Members, mapOf, mostly, number, object, text } from '../generators/scalars.ts';
import { FIELDS, failPlan, parameter, policy, predicate, reason, term, xform } from '../generators/terms.ts';
import { property } from './property.ts';

const request = (op: string, members: Record<string, fc.Arbitrary<unknown>>) =>
  object({ op: fc.constant(op), fields: fc.constant(FIELDS), ...members });
const size = (list: unknown) => Object.keys(list ?? {}).length;

const rank = request('rank', {
  policy,
  candidates: fc.array(candidate, { maxLength: 6 }),
  ctx: context,
  envelope: mostly(fc.constant(undefined), predicate, 4),
});
const parameters = mapOf(parameter, fc.oneof(number, text, fc.constantFrom(null, [], {}, { text: 1, x: 2 })), 0);
const transform = request('transform', { term: xform, request: parameters, candidate, ctx: context });
const classify = request('classify', { term: failPlan, reason });
const record = mostly(recordMap, value, 12).map(({ written }) => written);
const data = fc
  .tuple(dataDraft, fc.tuple(record, record, record))
  .map(([{ node, reach }, texts]): Members => ({ op: 'data', node, inputs: texts.slice(0, reach.length) }));

export const PARITY = [
  property({
    name: 'rank agrees',
    weight: 12,
    input: rank,
    floors: { accepted: 0.9, 'several ranked': 0.15, 'some rejected': 0.2 },
    async check(asked, drivers) {
      const { ok, ordered, rejected } = await drivers.ask(asked);
      return { accepted: ok, 'several ranked': size(ordered) > 1, 'some rejected': size(rejected) > 0 };
    },
  }),
  property({
    name: 'transform agrees',
    weight: 8,
    input: transform,
    floors: { accepted: 0.85, rewritten: 0.3 },
    async check(asked, drivers) {
      const { ok, request: after } = await drivers.ask(asked);
      return { accepted: ok, rewritten: ok && size(after) !== size(asked.request) };
    },
  }),
  property({
    name: 'classify agrees',
    weight: 3,
    input: classify,
    floors: { accepted: 0.9 },
    check: async (asked, drivers) => ({ accepted: (await drivers.ask(asked)).ok }),
  }),
  property({
    name: 'data agrees',
    weight: 12,
    input: data,
    floors: { accepted: 0.35, 'not empty': 0.15, failed: 0.15 },
    async check(asked, drivers) {
      const { ok, output, error } = await drivers.ask(asked);
      return { accepted: ok, 'not empty': ok && output !== '{}', failed: error?.code === 'node_failed' };
    },
  }),
  property({
    name: 'run agrees',
    weight: 8,
    input: runRequest,
    floors: { accepted: 0.4, 'several calls': 0.15, 'fell back': 0.15, failed: 0.08 },
    async check(asked, drivers) {
      const { ok, calls, nodes, error } = await drivers.ask(asked);
      return {
        accepted: ok,
        'several calls': size(calls) > 1,
        'fell back': Object.values(nodes ?? {}).includes('fallback'),
        failed: error?.code === 'node_failed',
      };
    },
  }),
  property({
    name: 'a damaged request gets one verdict',
    weight: 8,
    input: damaged(
      fc.oneof(request('term', { term }), request('flow', { flow }), rank, transform, classify, data, runRequest),
    ),
    floors: { accepted: 0.1, refused: 0.3 },
    async check(asked, drivers) {
      const { ok } = await drivers.ask(Buffer.from(JSON.stringify(asked ?? null)));
      return { accepted: ok, refused: !ok };
    },
  }),
];
