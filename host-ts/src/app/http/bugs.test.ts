import { expect, test } from 'vitest';
import { configOf, HELLO, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider } from '../../../test/support/mock-provider.ts';

async function withBug() {
  const random = () => {
    throw new TypeError('private detail');
  };
  const config = configOf({ a: await mockProvider(() => completion('fine')) });
  const { chat, bugs } = await startGateway(config, { runtime: { random } });
  return { bugs, reply: await chat({ messages: HELLO }) };
}

test('a bug is an event with its stack, and a 500 without it', async () => {
  const { bugs, reply } = await withBug();
  expect(reply.body.error.code).toBe('internal');
  expect(reply.raw).not.toContain('private detail');
  expect(bugs.splice(0)).toEqual([expect.stringContaining('private detail')]);
});

test.fails('a bug fails the test that met it', async () => {
  await withBug();
});
