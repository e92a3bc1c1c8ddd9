/** Identity follows what a document means, and nothing else. */
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { nudged, type Path, pick, places, replaced, withMembersReversed } from '../generators/edits.ts';
import { drafts, flow, labels, wire } from '../generators/flows.ts';
import { text } from '../generators/scalars.ts';
import { FIELDS, term } from '../generators/terms.ts';
import { type Drivers, Finding } from './drivers.ts';
import { property } from './property.ts';

const termRequest = (document: unknown) => ({ op: 'term', term: document, fields: FIELDS, plan: true });
const flowRequest = (document: unknown) => ({ op: 'flow', flow: document, fields: FIELDS });

/** Whether the edited document was admitted; if so, its encoding must be a new one. */
async function isAdmittedAsOther(drivers: Drivers, edited: Record<string, unknown>, before: unknown, path: Path) {
  const { ok, encoding } = await drivers.ask(edited);
  if (ok && encoding === before)
    throw new Finding(`an edit at /${path.join('/')} kept the identity`, edited, { encoding: `not ${before}` });
  return ok;
}

/** A policy is edited as a whole, since its normal form may drop a part. */
function optionEdits(document: unknown): { path: Path; value: unknown }[] {
  return places(document).flatMap(({ path, value }) => {
    const inNode = path.slice(2);
    if (inNode.length === 0 || inNode[0] === 'inputs' || inNode[0] === 'kind') return [];
    if (inNode.at(-1) === 'policy')
      return [{ path: [...path, '3'], value: ['top_k', 9, (value as unknown[])[3]] as unknown }];
    if (inNode.includes('policy')) return [];
    return [
      { path, value: nudged(value) },
      { path, value: undefined },
    ];
  });
}

export const IDENTITY = [
  property({
    name: 'normalizing a term twice, or reordering its members, changes nothing',
    weight: 6,
    input: term,
    floors: { accepted: 0.9, rewritten: 0.08 },
    async check(document, drivers) {
      const first = await drivers.ask(termRequest(document));
      if (!first.ok) return {};
      await drivers.ask(termRequest(first.term), { encoding: first.encoding, term: first.term });
      await drivers.ask(termRequest(withMembersReversed(document)), { encoding: first.encoding });
      return { accepted: true, rewritten: !isDeepStrictEqual(first.term, document) };
    },
  }),
  property({
    name: 'normalizing a flow twice changes nothing',
    weight: 2,
    input: flow,
    floors: { accepted: 0.9 },
    async check(document, drivers) {
      const { ok, encoding, normal } = await drivers.ask({ ...flowRequest(document), normal: true });
      if (ok) await drivers.ask({ ...flowRequest(normal), normal: true }, { encoding, normal });
      return { accepted: ok };
    },
  }),
  property({
    name: 'labels, notes and member order never change identity',
    weight: 2,
    input: fc.tuple(drafts, labels, labels, text),
    floors: { accepted: 0.9, twins: 0.2 },
    async check([made, names, otherNames, note], drivers) {
      const { ok, encoding } = await drivers.ask(flowRequest(wire(made, names).flow));
      const noted = made.map((draft, i) => ({ ...draft, node: { ...draft.node, label: note + i, meta: { note } } }));
      const relabelled = withMembersReversed(wire(noted, otherNames.toReversed()).flow);
      await drivers.ask(flowRequest(relabelled), { ok, encoding });
      return { accepted: ok, twins: new Set(made.map(({ node }) => node)).size < made.length };
    },
  }),
  property({
    name: 'changing any option of a node changes identity',
    weight: 2,
    input: fc.tuple(flow, pick),
    floors: { 'edit admitted': 0.3 },
    async check([document, index], drivers) {
      const { ok, encoding } = await drivers.ask(flowRequest(document));
      const edits = optionEdits(document);
      const edit = edits[index % edits.length];
      if (!ok || !edit) return {};
      const edited = flowRequest(replaced(document, edit.path, edit.value));
      return { 'edit admitted': await isAdmittedAsOther(drivers, edited, encoding, edit.path) };
    },
  }),
  property({
    name: 'changing any parameter of a normal form changes identity',
    weight: 4,
    input: fc.tuple(term, pick),
    floors: { 'edit admitted': 0.2 },
    async check([document, index], drivers) {
      const { term: normal, encoding } = await drivers.ask(termRequest(document));
      const parameters = places(normal).filter(({ path, value }) => nudged(value) !== undefined && path.at(-1) !== '0');
      const place = parameters[index % parameters.length];
      if (!place) return {};
      const edited = termRequest(replaced(normal, place.path, nudged(place.value)));
      return { 'edit admitted': await isAdmittedAsOther(drivers, edited, encoding, place.path) };
    },
  }),
];
