import fc from 'fast-check';
import { recordMap, value } from './json-text.ts';
import { type Draft, draft, duration } from './nodes.ts';
import { type Members, mostly, name, object, text } from './scalars.ts';
import { FIELDS } from './terms.ts';

const MAX_DRAFTS = 5;

/** Some nodes come twice, since only twins reach the tie-break of the canonical order. */
export const drafts = fc
  .array(fc.tuple(draft, mostly(fc.constant(false), fc.constant(true), 3)), { minLength: 1, maxLength: MAX_DRAFTS })
  .map((pairs) =>
    pairs.flatMap(([made, hasTwin]) => (hasTwin ? [made, { ...made, reach: made.reach.map((n) => n + 1) }] : [made])),
  );

const LABEL_COUNT = 2 * MAX_DRAFTS + 3;
export const labels = fc.uniqueArray(name, { maxLength: 5 }).map((chosen) => {
  const filler = Array.from({ length: LABEL_COUNT }, (_, i) => `n${(i * 7 + chosen.length) % LABEL_COUNT}`);
  return [...chosen, ...filler];
});

/** Joins drafts into an admissible flow. A last node gathers whatever nothing else reads. */
export function wire(made: Draft[], names: string[]) {
  const nodes: Members[] = [{ kind: 'input' }];
  const unread = new Set([0]);
  const add = (node: Members, inputs: number[]) => {
    for (const input of inputs) unread.delete(input);
    unread.add(nodes.length);
    nodes.push({ ...node, inputs: inputs.map((input) => names[input]) });
  };
  for (const { node, reach } of made) {
    add(
      node,
      reach.map((back) => Math.max(0, nodes.length - 1 - back)),
    );
  }
  if (unread.size > 1) add({ kind: 'data', operation: 'union', on_error: 'input' }, [...unread].reverse());
  add({ kind: 'output' }, [...unread]);
  return {
    flow: ['flow', Object.fromEntries(nodes.map((node, i) => [names[i], node]))] as [string, Record<string, Members>],
    replies: Object.fromEntries(made.map(({ reply }, i) => [names[i + 1], reply])) as Members,
  };
}

const wired = fc.tuple(drafts, labels).map(([made, names]) => wire(made, names));
export const flow = wired.map((both) => both.flow);

const input = mostly(object({ input: mostly(recordMap, value).map(({ written }) => written) }), object({ text }));
const conditions = object(
  { deadline_ms: mostly(fc.constant(undefined), duration, 3) },
  { history: fc.array(object({ role: fc.constantFrom('user', 'assistant'), text }), { maxLength: 3 }) },
);
export const runRequest = fc
  .tuple(wired, input, conditions)
  .map((parts): Members => Object.assign({ op: 'run', fields: FIELDS }, ...parts));
