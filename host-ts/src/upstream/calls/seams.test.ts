import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { configOf, HELLO, startGateway } from '../../../test/support/gateway.ts';
import { completion, mockProvider, sendJson } from '../../../test/support/mock-provider.ts';
import { Failure } from '../../base/errors.ts';

const providerOf = ({ gateway }, index = 0) => gateway.settings.catalog.offers[index].target.provider;
const digest = (text) => createHash('sha256').update(text).digest('hex');

test('credentials may take their time and sign the finished request, and their latest token is hidden', async () => {
  const mock = await mockProvider((call, response) => sendJson(response, 401, `bad ${call.headers.authorization}`));
  const started = await startGateway(configOf({ a: mock }));
  let issued = 0;
  providerOf(started).credentials = {
    secrets: [],
    async authorize(request) {
      await new Promise((resolve) => setTimeout(resolve, 5));
      this.secrets = [`token-${++issued}`];
      const signature = digest(Buffer.concat(request.body));
      return { ...request, headers: { ...request.headers, signature, authorization: this.secrets[0] } };
    },
  };
  for (const number of [1, 2]) {
    expect((await started.chat({ messages: HELLO })).body.error.message).toBe('a/small: bad [redacted]');
    const { headers, raw } = mock.calls.at(-1);
    expect(headers).toMatchObject({ authorization: `token-${number}`, signature: digest(raw) });
  }
});

test('credentials that fail cost nothing, and the next offer serves', async () => {
  const [a, b] = [await mockProvider(() => completion('a')), await mockProvider(() => completion('b'))];
  const started = await startGateway(configOf({ a, b }));
  providerOf(started).credentials = { secrets: [], authorize: () => Promise.reject(new Failure('auth_error', 'none')) };
  const { body } = await started.chat({ messages: HELLO });
  expect(body.choices[0].message.content).toBe('b');
  expect(body.x_router.decision_trace.decision_path[0]).toMatchObject({ cost_usd: 0, error: { code: 'auth_error' } });
  expect(a.calls).toEqual([]);
});

test("a stream is cut into events by its provider's framing", async () => {
  const chunk = (delta, finish_reason) => JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] });
  const mock = await mockProvider((_, response) => {
    response.writeHead(200, { 'content-type': 'text/plain' });
    response.end([chunk({ content: 'framed' }), chunk({}, 'stop'), '[DONE]', ''].join('\0'));
  });
  const started = await startGateway(configOf({ a: mock }));
  const provider = providerOf(started);
  const framing = (onEvent) => {
    let rest = '';
    const feed = (bytes) => {
      const events = (rest + bytes).split('\0');
      rest = events.pop();
      for (const data of events) onEvent(data);
    };
    return { feed, finish() {} };
  };
  provider.adapter = { ...provider.adapter, chat: { ...provider.adapter.chat, framing } };
  const texts = [];
  for await (const { choices } of await started.openai.chat.completions.create({
    model: 'small',
    messages: HELLO,
    stream: true,
  }))
    texts.push(...choices.flatMap(({ delta }) => delta.content ?? []));
  expect(texts).toEqual(['framed']);
});
