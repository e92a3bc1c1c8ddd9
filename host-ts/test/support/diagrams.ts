import { readFileSync } from 'node:fs';
import { vocabularyOf } from '../../src/app/schemas/json-schemas.ts';
import { checkDocument } from '../../src/authoring/check-document.ts';
import { applyEdit, diagramOf } from '../../src/authoring/diagram/index.ts';
import { Json } from '../../src/base/json/json.ts';
import { Core } from '../../src/ir/lua/core.ts';

const core = await Core.create();
const plugins = new Map();
const protocolOf = (model) => ({ jev: 'decisions', vectors: 'embeddings' })[model] ?? 'chat';
const resolve = (model, protocol) => (protocolOf(model) === protocol ? 'offers' : undefined);

export const vocabulary = await vocabularyOf(core, plugins);
export const example = (name) => readFileSync(new URL(`../../../examples/${name}.json`, import.meta.url), 'utf8');
export const draw = (text) => diagramOf(text, vocabulary);
export const nodeIn = (text, id) => draw(text).nodes.find((node) => node.id === id);
export const arrows = (text) => draw(text).wires.map(({ source, target }) => `${source} > ${target}`);
export const refusal = (text, edit) => applyEdit(text, edit, vocabulary).refused;

export function edited(text, ...edits) {
  return edits.reduce((before, edit) => {
    const result = applyEdit(before, edit, vocabulary);
    if (result.refused) throw new Error(result.refused);
    return result.text;
  }, text);
}

export const adding = (type, x = 0, y = 0) => ({ op: 'add', type, position: { x, y } });
export const deleting = (...nodes) => ({ op: 'delete', nodes, wires: [] });
export const setting = (pointer, value) => ({ op: 'set', pointer, value });
export const wiring = (source, sourcePort, target, targetPort = 'in') => ({
  op: 'connect',
  source,
  sourcePort,
  target,
  targetPort,
});

/** By the server's own check, which must admit the document. */
export async function identityOf(text) {
  const checked = await checkDocument(Json.parse(text), { core, plugins, resolve, fields: {}, modelNames: [] });
  if (checked.faults) throw new Error(JSON.stringify(checked.faults));
  return checked.route.program.identity;
}
