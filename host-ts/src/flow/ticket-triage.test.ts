import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configOf, startGateway } from '../../test/support/gateway.ts';
import { choices, completion, mockProvider, sendJson } from '../../test/support/mock-provider.ts';

const flowText = readFileSync('examples/ticket-triage.json', 'utf8');
const flow_ir = JSON.parse(flowText);
const flow_input = { a: 'Application crashes', b: 'Pricing inquiry' };

async function setUp(judgeAnswer, draft = '{"a":"Restart it"}') {
  const main = await mockProvider(() => completion(draft));
  const judge = await mockProvider(judgeAnswer);
  return { main, judge, ...(await startGateway(configOf({ main, judge }, { routes: { triage: flow_ir } }))) };
}

test.each([{ flow_ir }, { model: 'triage' }])('the official client runs ticket triage', async (way) => {
  const { openai, main, judge } = await setUp(() => choices({ a: 'support', b: 'sales' }));
  const reply = await openai.chat.completions.create({ messages: [], flow_input, ...way });

  expect(reply.choices[0].message.content).toBe('{"a":"Restart it","b":"Pricing inquiry"}');
  expect(Object.keys(judge.calls[0].body)).toEqual(['model', 'state', 'questions']);
  expect(main.calls[0].body.messages.at(-1)).toEqual({ role: 'user', content: '{"a":"Application crashes"}' });
  expect(reply.usage).toEqual({ prompt_tokens: 1100, completion_tokens: 500, total_tokens: 1600 });
  expect(reply.x_router.cost_usd).toBe(0.00205);
  expect(reply.x_router.decision_trace.flow_nodes.map((node) => [node.node, node.label, node.cost_usd])).toEqual([
    ['n1', 'classify', 0.00005],
    ['n2', 'support', 0],
    ['n3', 'draft', 0.002],
    ['n4', 'merge', 0],
  ]);
});

test('with no support ticket, generation is skipped and the records come back byte for byte', async () => {
  const { chat, main, judge } = await setUp(() => choices({ a: 'sales', b: 'sales' }));
  const records = '{"b":{"10":1.50,"2":9007199254740993,"é":[null,{},[],-0]},"a":null}';
  const { body } = await chat(`{"flow_ir":${flowText},"flow_input":${records}}`);

  expect(body.choices[0].message.content).toBe(records);
  expect(judge.calls[0].raw).toContain(records);
  expect(main.calls).toEqual([]);
  expect(body.x_router.decision_trace.flow_nodes[2]).toMatchObject({ skipped: true, cost_usd: 0 });
});

test.each([
  [70, 4],
  [128, 5],
])('%i tickets with any IDs take %i calls', async (count, calls) => {
  const ids = ['__proto__', '7', 'é "x"/~', ...Array.from({ length: count - 3 }, (_, n) => `T-${n}`)];
  const all = (value, keys = ids) => Object.fromEntries(keys.map((id) => [id, value]));
  const verdicts = ({ body }) => choices(all('support', Object.keys(body.questions)));
  const { chat, main, judge } = await setUp(verdicts, JSON.stringify(all('Restart it')));
  const { body } = await chat({ flow_ir, flow_input: all('The application crashes when I open the settings') });

  expect(JSON.parse(body.choices[0].message.content)).toEqual(all('Restart it'));
  expect(judge.calls.length + main.calls.length).toBe(calls);
});

test.each(['Sure!', '{"a":"Restart'])('the draft %s is billed, and is not passed off as a result', async (draft) => {
  const { chat } = await setUp(() => choices({ a: 'support', b: 'sales' }), draft);
  const { status, body } = await chat({ flow_ir, flow_input });

  expect([status, body.error.node]).toEqual([502, 'draft']);
  expect(body.x_router.decision_trace.flow_nodes[2]).toMatchObject({
    status: 'failed',
    cost_usd: 0.002,
    error: { code: 'bad_response' },
  });
});

test('a missing classifier is not a decision', async () => {
  const { chat, main } = await setUp((_, response) => sendJson(response, 500, { error: 'down' }));
  const { status, body, headers } = await chat({ flow_ir, flow_input });

  expect([status, body.error.code, body.error.node]).toEqual([502, 'server_error', 'classify']);
  expect(body.x_router).toMatchObject({ cost_usd: 0, decision_trace: { failed_node: 'n1' } });
  // Nothing was billed, so an SDK may try again.
  expect(headers.get('x-should-retry')).toBeNull();
  expect(main.calls).toEqual([]);
});
