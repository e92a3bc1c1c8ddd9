/** The providers that the hostile tenant's requests reach. They keep nothing of what they are sent. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

const FLOOD_BYTES = 150 * 1024 * 1024;
const SLOW_MS = 3000;
const usage = { prompt_tokens: 1, completion_tokens: 1 };
const chat = { id: 'c', choices: [{ index: 0, message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }] };
const WORDY = { role: 'assistant', content: JSON.stringify('a'.repeat(20_000)) };
const REPLIES = {
  openai: { ...chat, usage, data: [{ index: 0, embedding: [1] }] },
  responses: {
    id: 'r',
    status: 'completed',
    output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] }],
    usage: { input_tokens: 1, output_tokens: 1 },
  },
  anthropic: { id: 'm', content: [{ type: 'text', text: 'Hi' }], stop_reason: 'end_turn', usage: { output_tokens: 1 } },
  gemini: { candidates: [{ content: { role: 'model', parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }] },
};
export const APIS = Object.keys(REPLIES);
export const MANNERS = ['slow', 'endless', 'endless-event', 'flood', 'chatty', 'wordy'];

const piece = (content: string) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;

const CHATTY = Buffer.from(`${piece('word').repeat(100_000)}data: [DONE]\n\n`);

/** Writes `part` as fast as it is taken, and then leaves the reply open. */
function pour(response: ServerResponse, type: string, head: string, part: string): void {
  const bytes = Buffer.from(part);
  let left = FLOOD_BYTES;
  const go = () => {
    for (let hasRoom = true; hasRoom && left > 0; left -= bytes.length) hasRoom = response.write(bytes);
  };
  response.writeHead(200, { 'content-type': type }).on('drain', go).write(head);
  go();
}

function answer(name: string, response: ServerResponse): void {
  const send = (reply: object) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  if (name === 'slow') setTimeout(send, SLOW_MS, REPLIES.openai);
  else if (name === 'wordy') send({ ...REPLIES.openai, choices: [{ ...chat.choices[0], message: WORDY }] });
  else if (name === 'endless') pour(response, 'application/json', '{"id":"', 'x'.repeat(65_536));
  else if (name === 'endless-event') pour(response, 'text/event-stream', 'data: {"id":"', 'x'.repeat(65_536));
  else if (name === 'flood') pour(response, 'text/event-stream', '', piece('x'.repeat(4000)).repeat(16));
  else if (name === 'chatty') response.writeHead(200, { 'content-type': 'text/event-stream' }).end(CHATTY);
  else send(REPLIES[name as keyof typeof REPLIES]);
}

export async function startProviders() {
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
    request.resume().on('end', () => answer(request.url?.split('/')[1] as string, response)),
  );
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 8192 }), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
