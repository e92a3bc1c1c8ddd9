/** Requests in each client protocol, written by hand, for shapes that the SDKs would not send as they are. */
import { anthropicWire } from './anthropic-wire.ts';
import { configOf, startGateway } from './gateway.ts';
import { geminiWire } from './gemini-wire.ts';
import { mockProvider } from './mock-provider.ts';
import { openaiWire } from './openai-wire.ts';

const WIRES = { openai: openaiWire, responses: openaiWire, anthropic: anthropicWire, gemini: geminiWire };
const user = (content) => [{ role: 'user', content }];
const REQUESTS = {
  openai: (model, content) => ['/v1/chat/completions', { model, messages: user(content) }],
  responses: (model, content) => ['/v1/responses', { model, input: user(content) }],
  anthropic: (model, content) => ['/v1/messages', { model, max_tokens: 9, messages: user(content) }],
  gemini: (model, content) => [
    `/v1beta/models/${model}:generateContent`,
    { contents: [{ role: 'user', parts: typeof content === 'string' ? [{ text: content }] : content }] },
  ],
};

/** A gateway for a client of `protocol`. Its model `small` speaks `provider`, by default the client's own format. */
export async function serveClients(protocol, config = {}, { provider = protocol, reply = undefined } = {}) {
  const wire = WIRES[provider];
  const mock = await mockProvider(reply ?? (() => wire.reply({ text: 'Hi', usage: { input: 1, output: 1 } })));
  const { post } = await startGateway(configOf({ main: { ...mock, api: wire.api } }, config));
  const request = (model, content, members = {}) => {
    const [path, body] = REQUESTS[protocol](model, content);
    return [path, { ...body, ...members }];
  };
  return { post, request, calls: mock.calls, ask: (...question) => post(...request(...question)) };
}
