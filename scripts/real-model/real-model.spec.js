import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { flow, llm, policy, startGateway } from '../../host-ts/test/support/gateway.ts';
import { CONTEXT_TOKENS, startLlamaServer } from './llama-server.js';

// Made-up dollars for a million tokens.
const PRICES = { price_in: 1, price_out: 3 };
const QUESTION = {
  model: 'smol',
  messages: [{ role: 'user', content: 'Name the capital of France.' }],
  max_tokens: 16,
};
const example = (name) => JSON.parse(readFileSync(`examples/${name}.json`, 'utf8'));

let llama;
let gateway;
let generatedBefore;

beforeAll(async () => {
  llama = await startLlamaServer(process.env.GGUF_MODEL);
});
afterAll(() => llama?.stop());
beforeEach(async () => {
  const capabilities = { context: CONTEXT_TOKENS, supports_json_mode: true };
  gateway = await startGateway({
    providers: { local: { api: 'openai', base_url: `${llama.url}/v1` } },
    offers: [{ provider: 'local', family: 'smol', decisions: true, capabilities, ...PRICES }],
  });
  generatedBefore = await llama.tokensGenerated();
});

/** The reply must own up to every token that the server generated during this test, at the offer's prices. */
async function expectHonestBill({ usage, x_router }) {
  const { prompt_tokens, completion_tokens, total_tokens } = usage;
  expect(prompt_tokens).toBeGreaterThan(0);
  expect(completion_tokens).toBeGreaterThan(0);
  expect(completion_tokens).toBe((await llama.tokensGenerated()) - generatedBefore);
  expect(total_tokens).toBe(prompt_tokens + completion_tokens);
  expect(x_router.cost_usd * 1e6).toBeCloseTo(prompt_tokens * PRICES.price_in + completion_tokens * PRICES.price_out);
}

test('chat', async ({ annotate }) => {
  const reply = await gateway.openai.chat.completions.create(QUESTION);
  await annotate(reply.choices[0].message.content);

  expect(reply).toMatchObject({
    object: 'chat.completion',
    choices: [{ message: { role: 'assistant', content: expect.stringMatching(/\w/) } }],
    x_router: { provider: 'local', model_family: 'smol' },
  });
  await expectHonestBill(reply);
});

test.for([
  ['chat', {}],
  ['a flow', { flow_ir: flow({ draft: llm(['in']), polish: llm(['draft'], { template: 'Say this again: $1' }) }) }],
])('streaming %s', async ([, members]) => {
  const request = { ...QUESTION, ...members, stream_options: { include_usage: true } };
  const stream = gateway.openai.chat.completions.stream(request);
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);

  expect(chunks.filter((chunk) => chunk.choices[0]?.delta.content).length).toBeGreaterThan(1);
  expect((await stream.finalChatCompletion()).choices[0].finish_reason).toMatch(/^(stop|length)$/);
  await expectHonestBill(chunks.at(-1));
});

test('a prompt past the context is a free context_overflow', async () => {
  const messages = [{ role: 'user', content: '7'.repeat(CONTEXT_TOKENS) }];
  const { status, body } = await gateway.chat({ ...QUESTION, messages });

  expect([status, body.error.code, body.x_router.cost_usd]).toEqual([400, 'context_length_exceeded', 0]);
});

// A model this small may write a useless draft, which must not fail the check.
function lenientTriage() {
  const [, nodes] = example('ticket-triage');
  for (const node of [nodes.draft, nodes.merge]) node.on_error = 'input';
  return nodes;
}

test('ticket triage', async ({ annotate }) => {
  const flow_input = example('ticket-triage.input');
  const request = { messages: [], flow_ir: ['flow', lenientTriage()], flow_input };
  const reply = await gateway.openai.chat.completions.create(request);
  const nodes = reply.x_router.decision_trace.flow_nodes;
  const outcome = ({ label, error, skipped }) => `${label}: ${error?.message ?? (skipped ? 'skipped' : 'ran')}`;
  await annotate([reply.choices[0].message.content, ...nodes.map(outcome)].join('; '));

  expect(Object.keys(JSON.parse(reply.choices[0].message.content))).toEqual(Object.keys(flow_input));
  expect(nodes.map((node) => node.label)).toEqual(['classify', 'support', 'draft', 'merge']);
  expect(nodes[0]).toMatchObject({ provider: 'local', emulated: true });
  // The server must take the request.
  expect(nodes[2].skipped || nodes[2].tokens_out > 0).toBe(true);
  await expectHonestBill(reply);
});

// The classifier may find no support ticket, so the step that drafts replies also runs alone.
test('the drafting step of ticket triage', async ({ annotate }) => {
  const draft = { ...lenientTriage().draft, inputs: ['in'] };
  const flow_input = example('ticket-triage.input');
  const reply = await gateway.openai.chat.completions.create({ messages: [], flow_ir: flow({ draft }), flow_input });
  const { content } = reply.choices[0].message;
  const [{ error }] = reply.x_router.decision_trace.flow_nodes;
  await annotate(error?.message ?? content);

  expect(JSON.parse(content)).toEqual(error ? flow_input : expect.any(Object));
  await expectHonestBill(reply);
});

const CONVERSATION = [
  { role: 'system', content: 'You help to keep a web shop running.' },
  { role: 'user', content: 'Why is the checkout slow?' },
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'call_1', type: 'function', function: { name: 'read_log', arguments: '{}' } }],
  },
  { role: 'tool', tool_call_id: 'call_1', content: 'The query on orders scanned the whole table. '.repeat(15) },
  { role: 'user', content: 'What should we do?' },
  { role: 'assistant', content: 'Add an index.' },
];

test.for([
  ['by summary', {}],
  ['by decision', { decision_policy_ir: policy() }],
])('compaction %s', async ([, members], { annotate }) => {
  const request = { messages: CONVERSATION, keep_recent: 2, max_tokens: 96, ...members };
  const { status, body } = await gateway.post('/v1/compact', request);
  expect(status, body.error?.message).toBe(200);
  await annotate(JSON.stringify([body.compaction, body.messages.slice(2, -2)]));

  const bytes = (messages) => Buffer.byteLength(JSON.stringify(messages));
  expect(body.compaction).toMatchObject({ original_bytes: bytes(CONVERSATION), output_bytes: bytes(body.messages) });
  expect(body.messages.slice(0, 2)).toEqual(CONVERSATION.slice(0, 2));
  expect(body.messages.slice(-2)).toEqual(CONVERSATION.slice(-2));
  if (body.compacted) {
    expect(bytes(body.messages)).toBeLessThan(bytes(CONVERSATION));
    expect(body.messages.filter((message) => message.tool_calls || message.role === 'tool')).toEqual([]);
  } else {
    expect(body.messages).toEqual(CONVERSATION);
  }
  await expectHonestBill(body);
});
