import { ALL_CAPABILITIES, HELLO, startGateway } from './gateway.ts';
import { chunk, completion, mockProvider, sendEvents, sendJson } from './mock-provider.ts';

export const TOOL_CALL = { id: 'call_1', type: 'function', function: { name: 'look_up', arguments: '{"q":1}' } };

export const routeOf = (members) => ({
  version: 2,
  operation: 'generate',
  routingMode: 'flow',
  defaultBranch: { nodeKey: 'small' },
  ...members,
});
export const nodesOf = (...flowNodes) => routeOf({ flowNodes });
export const says = (value) => ({ type: 'messageContent', op: 'contains', value });
export const to = (nodeKey, when) => ({ when, nodeKey });
export const conditional = (...branches) => ({ kind: 'conditional', branches });

export const user = (...content) => ({ role: 'user', content });
export const text = (value) => ({ type: 'text', text: value });
export const dataUrl = (type, bytes) => `data:${type};base64,${Buffer.alloc(bytes).toString('base64')}`;
export const image = (bytes = 3) => ({ type: 'image_url', image_url: { url: dataUrl('image/png', bytes) } });

/** Each model replies with its own name, or with a tool call when it is given tools. `down` always fails. */
function answer({ path, body }, response) {
  if (body.model === 'down') return sendJson(response, 500, { error: { message: 'down' } });
  if (path.endsWith('/embeddings')) return { data: [{ index: 0, embedding: [0.5] }], usage: { total_tokens: 1 } };
  const finish_reason = body.tools ? 'tool_calls' : 'stop';
  if (!body.stream) return completion(body.model, { finish_reason, tool_calls: body.tools && [TOOL_CALL] });
  const delta = body.tools ? { tool_calls: [{ index: 0, ...TOOL_CALL }] } : { content: body.model };
  return sendEvents(response, chunk({ role: 'assistant', ...delta }), chunk({}, finish_reason), '[DONE]').end();
}

/** A gateway that serves `route` as `auto`. `ask` gives the model that answered, or else the status. */
export async function serveRoute(route, otherRoutes = {}) {
  const { url, calls } = await mockProvider(answer);
  const events = [];
  const offer = (family) => ({ provider: 'acme', family, price_in: 1, price_out: 1 });
  const gateway = await startGateway(
    {
      providers: { acme: { api: 'openai', base_url: url } },
      offers: [
        ...['small', 'medium', 'large', 'down'].map((family) => ({ ...offer(family), capabilities: ALL_CAPABILITIES })),
        ...['vectors', 'other-vectors'].map((family) => ({ ...offer(family), protocol: 'embeddings' })),
      ],
      routes: { auto: route, ...otherRoutes },
    },
    { runtime: { emit: (event) => events.push(event) } },
  );
  const send = ({ headers, ...body } = {}) => gateway.chat({ model: 'auto', messages: HELLO, ...body }, { headers });
  const ask = async (request) => {
    const { status, body } = await send(typeof request === 'string' ? { messages: [user(text(request))] } : request);
    return status === 200 ? body.choices[0].message.content : status;
  };
  const embed = (input, rest) => gateway.post('/v1/embeddings', { model: 'auto', input, ...rest });
  return { openai: gateway.openai, calls, events, send, ask, embed };
}
