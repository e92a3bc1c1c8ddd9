import { expect, test } from 'vitest';
import { traceOf } from '../../../test/support/flows.ts';
import { configOf, flow, HELLO, llm, policy, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider, sendJson } from '../../../test/support/mock-provider.ts';

const routing = {
  policy: policy(),
  instructions: 'How hard is it?',
  choices: {
    easy: { description: 'Small talk', policy: policy({ pred: ['cmp', 'price_in', 'le', 1] }) },
    hard: { description: 'Proofs', policy: policy({ pred: ['cmp', 'price_in', 'ge', 2] }) },
  },
  fallback: 'hard',
  min_confidence: 0.7,
  timeout_ms: 5000,
};

function verdict(confidence, choice = 'easy') {
  return () => ({ answers: { route: { type: 'choice', choice, confidence } }, usage: { input_tokens: 100 } });
}

async function run(answer, { messages = HELLO, ...options } = {}) {
  const generate = () => completion('ok');
  const [cheap, dear, judge] = await Promise.all([generate, generate, answer].map(mockProvider));
  const { chat } = await startGateway(configOf({ cheap, dear, judge }));
  const reply = await chat({ messages, flow_ir: flow({ answer: llm(['in'], { routing, ...options }) }) });
  return { cheap, dear, judge, reply, trace: traceOf(reply, 'answer') };
}

test('only the chosen policy runs, and both calls are billed', async () => {
  const { dear, judge, trace } = await run(verdict(0.7));

  expect(judge.calls[0].body.questions).toEqual({
    route: { type: 'choice', instructions: 'How hard is it?', criteria: { easy: 'Small talk', hard: 'Proofs' } },
  });
  expect(trace).toMatchObject({ provider: 'cheap', routing: { choice: 'easy', confidence: 0.7, cost_usd: 0.00005 } });
  expect(trace.cost_usd).toBeCloseTo(0.00205, 10);
  expect(dear.calls).toEqual([]);
});

test.each([
  ['low_confidence', verdict(0.69)],
  ['missing_confidence', verdict(undefined)],
  ['error', verdict(1, 'undeclared')],
  ['error', (_, response) => sendJson(response, 500, { error: 'down' })],
  ['timeout', () => undefined, 100],
])('%s takes the fallback', async (fallback, answer, timeout_ms = 5000) => {
  const { cheap, trace } = await run(answer, { routing: { ...routing, timeout_ms } });

  expect(trace).toMatchObject({ provider: 'dear', routing: { choice: 'hard', fallback } });
  expect(cheap.calls).toEqual([]);
});

test('with context "inputs" the decision sees no conversation', async () => {
  const messages = [{ role: 'system', content: 'Private' }, ...HELLO];
  const { judge } = await run(verdict(1), { messages, context: 'inputs' });
  expect(judge.calls[0].body.state).toEqual({ prompt: 'Hello' });
});

test('a 30 MB message is routed by its ends and generated from whole', { timeout: 30_000 }, async () => {
  const content = `START${'é'.repeat(15_000_000)}END`;
  const { cheap, judge, reply } = await run(verdict(1), { messages: [{ role: 'user', content }] });

  expect(reply.status).toBe(200);
  expect(Buffer.byteLength(judge.calls[0].raw)).toBeLessThan(32_000);
  expect(judge.calls[0].body.state.prompt).toMatch(/^STARTé+ \[…\] é+END$/);
  expect(cheap.calls[0].body.messages.map((message) => message.content === content)).toEqual([true]);
});

test('with once, a conversation keeps the first choice that is no fallback', async () => {
  const verdicts = [verdict(0.1), verdict(0.9), verdict(0.9, 'hard')];
  const generate = () => completion('ok');
  const [cheap, dear, judge] = await Promise.all([generate, generate, () => verdicts.shift()()].map(mockProvider));
  const { chat } = await startGateway(configOf({ cheap, dear, judge }));
  const flow_ir = flow({ answer: llm(['in'], { routing, once: true }) });
  const traces = [];
  for (const prompt_cache_key of ['a', 'a', 'a', 'b'])
    traces.push(traceOf(await chat({ messages: HELLO, flow_ir, prompt_cache_key }), 'answer'));

  expect(traces.map(({ provider }) => provider)).toEqual(['dear', 'cheap', 'cheap', 'dear']);
  expect(traces[2]).toMatchObject({ remembered: true, routing: { choice: 'easy', cost_usd: 0 } });
  expect(judge.calls).toHaveLength(3);
});
