// The least that a proxy does: parse the request, forward it, parse the reply and answer, or pipe a stream.
// Plain JavaScript, so that no loader adds to its cost.
import { createServer } from 'node:http';
import { Pool } from 'undici';

const [upstream, port] = process.argv.slice(2);
const pool = new Pool(upstream);
const headers = { 'content-type': 'application/json' };

createServer((request, response) => {
  const parts = [];
  request.on('data', (part) => parts.push(part));
  request.on('end', async () => {
    if (request.method !== 'POST') return response.end();
    const body = JSON.parse(Buffer.concat(parts).toString());
    const reply = await pool.request({ method: 'POST', path: request.url, headers, body: JSON.stringify(body) });
    if (body.stream) return reply.body.pipe(response.writeHead(200, { 'content-type': 'text/event-stream' }));
    const text = JSON.stringify(await reply.body.json());
    response.writeHead(200, { ...headers, 'content-length': Buffer.byteLength(text) }).end(text);
  });
}).listen(Number(port), '127.0.0.1');
