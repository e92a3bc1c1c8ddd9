import { expect, onTestFinished, test, vi } from 'vitest';
import { as, CHAT, saying, startTenants } from '../../test/support/tenants.ts';

const LONG = 'İ'.repeat(10_000);
const GEMINI = '/v1beta/models/small:generateContent';
const contents = [{ parts: [{ text: 'Hi' }] }];

test.each([
  ['a member', CHAT, saying('Hi', { [LONG]: 1 }), 200],
  ['a member of a Responses request', '/v1/responses', { model: 'small', input: 'Hi', [LONG]: 1 }, 400],
  ['a role', GEMINI, { contents: [{ ...contents[0], role: LONG }] }, 400],
  ['a type', GEMINI, { contents, tools: [{ functionDeclarations: [{ name: 'f', parameters: { type: LONG } }] }] }, 200],
  ['a threshold', GEMINI, { contents, safetySettings: [{ category: 'x', threshold: LONG }] }, 400],
])('the case of %s that is too long to be known is not changed', async (_, path, body, status) => {
  const { post } = await startTenants();
  const spies = ['toLowerCase', 'toUpperCase'].map((method) => vi.spyOn(String.prototype, method));
  onTestFinished(() => vi.restoreAllMocks());
  expect((await post(path, body, as('ann'))).status).toBe(status);
  expect(spies.flatMap(({ mock }) => mock.contexts).filter((text) => text.length >= LONG.length)).toHaveLength(0);
});
