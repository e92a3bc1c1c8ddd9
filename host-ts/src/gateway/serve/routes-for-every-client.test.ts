import { describe, expect, test } from 'vitest';
import { anthropicWire } from '../../../test/support/anthropic-wire.ts';
import { configOf, flow, HELLO, llm, startGateway } from '../../../test/support/gateway.ts';
import { geminiWire } from '../../../test/support/gemini-wire.ts';
import { choices, mockProvider } from '../../../test/support/mock-provider.ts';
import { openaiWire } from '../../../test/support/openai-wire.ts';
import { answered, classifier, drawing, plugin, servePipeline, watched } from '../../../test/support/pipelines.ts';
import { CLIENTS, PIXEL } from '../../../test/support/protocol-clients.ts';
import { nodesOf, routeOf, says } from '../../../test/support/route-logic.ts';
import { scriptedModel, WIRES } from '../../../test/support/scripted-model.ts';

const GEMINI = '/v1beta/models/auto:generateContent';
const TEMPLATED = routeOf({ routingMode: 'single', input: { promptTemplate: 'Q: {{prompt}}' } });
const anthropic = (members) => ['/v1/messages', { model: 'auto', max_tokens: 9, messages: HELLO, ...members }];
const gemini = (members) => [GEMINI, { contents: [{ parts: [{ text: 'Hello' }] }], ...members }];
const responses = (members) => ['/v1/responses', { model: 'auto', input: 'Hello', ...members }];

async function serve(wire, auto, rest = {}) {
  const [main, judge] = [await scriptedModel(wire), await mockProvider(() => choices({ category: 'code' }))];
  return { main, judge, ...(await startGateway(configOf({ main, judge }, { routes: { auto }, ...rest }))) };
}

describe.each(CLIENTS)('a $name client', (client) => {
  const ask = (url, turn, options = {}) => client.ask([turn], { url, key: 'key', model: 'auto', ...options });

  test.each(WIRES.flatMap((wire) => [false, true].map((stream) => [wire.api, stream, wire])))(
    'gets the rewrites and the whole usage of a middleware and a route (%s, stream: %s)',
    async (_, stream, wire) => {
      const middleware = drawing(
        {
          kind: classifier(),
          log: ['trace', { inputs: [{ name: 'kind' }] }],
          rules: plugin('system-prompt', { system_prompt: 'Rules' }),
          next: ['model', { passthrough: true }],
        },
        ...['start.request > kind.request', 'kind.category > log.kind', 'start.request > rules.request'],
        ...['rules.request > next.request', 'next.response > end.response'],
      );
      const { url } = await serve(wire, TEMPLATED, { middlewares: [{ pipeline: middleware }] });
      const reply = await ask(url, client.picture('Zürich'), { system: 'Mine', stream });

      expect(reply).toMatchObject({ text: 'Rules: Q: Zürich', tokens: [1100, 500] });
      if (!client.hidesXRouter) expect(reply.xRouter).toMatchObject({ provider: 'main', cost_usd: 0.00205 });
    },
  );

  test('is denied by its system text and by the decoded size of its media', async () => {
    const size = { type: 'fileSize', op: 'eq', value: Buffer.from(PIXEL, 'base64').length, unit: 'B' };
    const { url, main } = await serve(
      openaiWire,
      nodesOf({ kind: 'deny', when: says('secret') }, { kind: 'deny', when: size }),
    );

    await expect(ask(url, client.question('Hi'), { system: 'a secret' })).rejects.toMatchObject({ status: 403 });
    await expect(ask(url, client.picture('Hi'), { stream: true })).rejects.toMatchObject({ status: 403 });
    expect(main.calls).toEqual([]);
  });
});

test.each([
  ['metadata', 'plan', responses({ metadata: { plan: 'free' } })],
  ['metadata', 'plan', gemini({ metadata: { plan: 'free' } })],
  ['metadata', 'user_id', anthropic({ metadata: { user_id: 'free' } })],
  ['body', 'service_tier', anthropic({ service_tier: 'free' })],
  ['body', 'labels.plan', gemini({ labels: { plan: 'free' } })],
])('a condition reads %s at %s in any protocol', async (source, key, request) => {
  const when = { type: 'metadata', source, key, op: 'eq', value: 'free' };
  const { post } = await serve(openaiWire, nodesOf({ kind: 'deny', when }));
  expect((await post(...request)).status).toBe(403);
});

test.each([
  [true, anthropic({ thinking: { type: 'adaptive' } })],
  [false, anthropic({ thinking: { type: 'disabled' } })],
  [true, gemini({ generationConfig: { thinkingConfig: { thinkingBudget: -1 } } })],
  [false, gemini({ generationConfig: { thinkingConfig: { thinkingBudget: 0 } } })],
  [true, responses({ reasoning: { effort: 'low' } })],
])('has_reasoning is %s for %j', async (wanted, request) => {
  const pipeline = watched({ it: plugin('request-inspector') }, ['start.request > it.request'], 'it.has_reasoning');
  const { post, traces } = await servePipeline(pipeline);
  await post(...request);
  expect(traces()[0]['port.it_has_reasoning']).toBe(wanted);
});

describe('a prompt template', () => {
  const document = {
    type: 'document',
    source: { type: 'text', media_type: 'text/plain', data: 'Terms' },
    citations: { enabled: true },
  };
  const question = { type: 'text', text: 'Why?', cache_control: { type: 'ephemeral' } };
  const cited = anthropic({ messages: [{ role: 'user', content: [document, question] }] });
  const clip = {
    fileData: { mimeType: 'video/mp4', fileUri: 'gs://films/a.mp4' },
    videoMetadata: { startOffset: '9s' },
  };

  test("keeps an Anthropic client's documents, citations and cache marks", async () => {
    const { post, main } = await serve(anthropicWire, TEMPLATED);
    await post(...cited);
    expect(main.calls[0].body.messages[0].content).toEqual([document, { ...question, text: 'Q: Why?' }]);
  });

  test("keeps a Gemini client's parts", async () => {
    const { post, main } = await serve(geminiWire, TEMPLATED);
    await post(...gemini({ contents: [{ parts: [clip, { text: 'Why?' }] }] }));
    expect(main.calls[0].body.contents[0].parts).toEqual([clip, { text: 'Q: Why?' }]);
  });

  test('does not hide what another provider cannot be sent', async () => {
    const { post, main } = await serve(openaiWire, TEMPLATED);
    const { status, body } = await post(...cited);
    expect([status, body.error.message, main.calls]).toEqual([400, expect.stringContaining('citations'), []]);
  });
});

test.each([
  anthropic({
    messages: [
      ...HELLO,
      { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'look', input: {} }] },
      {
        role: 'user',
        content: [
          {
            type: 'tool_result',
            tool_use_id: 'a',
            content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } }],
          },
        ],
      },
    ],
  }),
  gemini({
    contents: [
      { parts: [{ text: 'Hello' }] },
      { role: 'model', parts: [{ functionCall: { name: 'look' } }] },
      {
        parts: [
          {
            functionResponse: {
              name: 'look',
              response: {},
              parts: [{ inlineData: { mimeType: 'image/png', data: PIXEL } }],
            },
          },
        ],
      },
    ],
  }),
  responses({
    input: [
      ...HELLO,
      { type: 'function_call', call_id: 'a', name: 'look', arguments: '{}' },
      {
        type: 'function_call_output',
        call_id: 'a',
        output: [{ type: 'input_image', image_url: `data:image/png;base64,${PIXEL}` }],
      },
    ],
  }),
])("a classifier at %s judges the user's words and not a tool's screenshot", async (...request) => {
  const { post, judge } = await servePipeline(
    watched({ it: classifier() }, ['start.request > it.request'], 'it.category'),
  );
  expect((await post(...request)).status).toBe(200);
  expect(judge.calls[0].body.state).toBe('Hello');
});

test.each([anthropic({}), gemini({}), responses({})])('every failure at %s has x_router', async (path, body) => {
  const guard = answered(
    { yes: ['value', { portType: 'boolean', value: 'true' }], no: ['block'] },
    'yes.value > no.condition',
  );
  const { post } = await servePipeline(guard);
  const replies = await Promise.all([body, '{', { ...body, flow_ir: ['flow'] }].map((sent) => post(path, sent)));
  expect(replies.map(({ status, body }) => [status, body.x_router.cost_usd])).toEqual([
    [403, 0],
    [400, 0],
    [400, 0],
  ]);
});

describe("a node that reads only its inputs gets nothing that the provider keeps of the caller's", () => {
  const alone = flow({ only: llm(['in'], { context: 'inputs' }) });
  const servers = {
    mcp_servers: [{ type: 'url', name: 'a', url: 'https://a.example' }],
    tools: [{ type: 'mcp_toolset', mcp_server_name: 'a' }],
  };

  test.each([
    ['gemini', geminiWire, gemini({ cachedContent: 'cachedContents/kept' })],
    ['openai', openaiWire, gemini({ cached_content: 'cachedContents/kept' })],
    ['anthropic', anthropicWire, anthropic({ container: 'kept', ...servers })],
    ['openai', openaiWire, anthropic({ container: 'kept', ...servers })],
  ])('at %s', async (_, wire, request) => {
    const { post, main } = await serve(wire, alone);
    expect((await post(...request)).status).toBe(200);
    expect(main.calls[0].raw).not.toMatch(/kept|mcp/);
  });

  test('while a member that changes the answer is still refused', async () => {
    const { post } = await serve(openaiWire, alone);
    expect((await post(...anthropic({ container: 'kept', inference_geo: 'us' }))).body.error.message).toContain(
      'inference_geo',
    );
  });
});
