import { checkDocument } from '../../src/authoring/check-document.ts';
import { Json } from '../../src/base/json/json.ts';
import { Core } from '../../src/ir/lua/core.ts';

const MODELS = { small: 'chat', large: 'chat', auto: 'chat', jev: 'decisions', smalls: 'embeddings' };
const context = {
  core: await Core.create(),
  fields: {},
  modelNames: Object.keys(MODELS),
  resolve: (model, protocol) => (MODELS[model] === protocol ? (model === 'auto' ? 'route' : 'offers') : undefined),
  plugins: new Map([['audit', { inputs: { reply: { type: 'response' } }, outputs: { bad: { type: 'boolean' } } }]]),
};

export const { core } = context;

/** Against the chat models `small` and `large`, the route `auto`, the decision model `jev` and the embeddings model `smalls`. */
export const check = (document) =>
  checkDocument(Json.parse(typeof document === 'string' ? document : JSON.stringify(document)), context);

export async function identityOf(document) {
  const { faults, route } = await check(document);
  if (faults) throw new Error(JSON.stringify(faults));
  return route.program.identity;
}
