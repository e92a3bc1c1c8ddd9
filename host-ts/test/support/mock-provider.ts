import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A provider on a real socket, closed when the test ends. `answer(call, response)` returns JSON (a value, or its text)
 * to send with a 200, or nothing when it uses `response` itself.
 */
export async function mockProvider(answer) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request).catch(() => undefined);
    if (raw === undefined) return;
    const body = raw ? JSON.parse(raw) : undefined;
    const call = { path: request.url, headers: request.headers, raw, body, closed: once(response, 'close') };
    calls.push(call);
    const reply = await (async () => answer(call, response))().catch((error) => {
      response.destroy();
      throw error;
    });
    if (reply !== undefined && reply !== response) sendJson(response, 200, reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/v1`, calls, server, close };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export const USAGE = { prompt_tokens: 1000, completion_tokens: 500, total_tokens: 1500 };

export function completion(content, { usage = USAGE, finish_reason = 'stop', ...message } = {}) {
  const choices = [{ index: 0, message: { role: 'assistant', content, ...message }, finish_reason }];
  return { id: 'c1', object: 'chat.completion', created: 1, model: 'mock', choices, usage };
}

export function chunk(delta, finish_reason = null) {
  return {
    id: 'c1',
    object: 'chat.completion.chunk',
    created: 1,
    model: 'mock',
    choices: [{ index: 0, delta, finish_reason }],
  };
}

/** Starts an event stream if need be, and sends each value or text as one event. */
export function sendEvents(response, ...events) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events) response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  return response;
}

/** System One answers that pick the given label for each question. */
export function choices(labels) {
  const answers = Object.entries(labels).map(([name, choice]) => [name, { type: 'choice', choice }]);
  return { model: 'judge', answers: Object.fromEntries(answers), usage: { input_tokens: 100, output_tokens: 0 } };
}
