/** The mock's replies in each provider's format. They are built once, so that the mock takes little of the machine. */
import { ANSWER, type Answerer, type Reply, wantsStream } from '../mock.ts';
import { listOf } from './inputs.ts';

export const APIS = ['openai', 'anthropic', 'gemini'] as const;
export const CHUNK_COUNTS = [100, 1000] as const;
export const DIMENSIONS = 1536;
export const SUMMARY = 'The job ran again.';
/** A request that holds this gets the longer stream. */
export const LONG_WORD = 'Ramble';
/** A request that holds this and a number gets that many records as JSON. */
export const RECORDS_WORD = 'Enumerate';

const json = JSON.stringify;
const data = (value: object) => `data: ${json(value)}\n\n`;
const named = (type: string, members: object = {}) => `event: ${type}\n${data({ type, ...members })}`;
const words = (count: number) => Array.from({ length: count }, (_, index) => ` word${index}`);

const usage = { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 };
const completion = (content: string) =>
  json({ id: 'c1', choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }], usage });
const chunk = (delta: object, finish_reason: string | null = null) =>
  data({ id: 'c1', object: 'chat.completion.chunk', model: 'm', choices: [{ index: 0, delta, finish_reason }] });
const message = (content: object[], stop_reason: string | null) => ({
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  model: 'm',
  content,
  stop_reason,
  usage: { input_tokens: 20, output_tokens: 10 },
});
const candidate = (text: string, finishReason?: string) => ({
  candidates: [{ index: 0, content: { role: 'model', parts: [{ text }] }, finishReason }],
  usageMetadata: { promptTokenCount: 20, candidatesTokenCount: 10, totalTokenCount: 30 },
  modelVersion: 'm',
  responseId: 'r1',
});

const replies = (whole: string, stream: (texts: string[]) => string[]) => ({
  whole,
  streams: CHUNK_COUNTS.map((count) => stream(words(count))),
});

const OPENAI = replies(completion(ANSWER), (texts) => [
  chunk({ role: 'assistant', content: '' }),
  ...texts.map((content) => chunk({ content })),
  chunk({}, 'stop'),
  data({ id: 'c1', choices: [], usage }),
  'data: [DONE]\n\n',
]);
const ANTHROPIC = replies(json(message([{ type: 'text', text: ANSWER }], 'end_turn')), (texts) => [
  named('message_start', { message: message([], null) }),
  named('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
  ...texts.map((text) => named('content_block_delta', { index: 0, delta: { type: 'text_delta', text } })),
  named('content_block_stop', { index: 0 }),
  named('message_delta', { delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 10 } }),
  named('message_stop'),
]);
const GEMINI = replies(json(candidate(ANSWER, 'STOP')), (texts) =>
  texts.map((text, at) => data(candidate(text, at === texts.length - 1 ? 'STOP' : undefined))),
);

export const VECTOR = Array.from({ length: DIMENSIONS }, (_, at) => Number((Math.sin(at + 1) / 20).toFixed(9)));
export const VECTOR_BASE64 = Buffer.from(new Float32Array(VECTOR).buffer).toString('base64');
const VECTOR_TEXT = json(VECTOR);

export function embeddingsReply(count: number, vector = VECTOR_TEXT): string {
  const entries = Array.from(
    { length: count },
    (_, at) => `{"object":"embedding","index":${at},"embedding":${vector}}`,
  );
  return `{"object":"list","data":[${entries}],"usage":${json(usage)}}`;
}

/** One value for each record of a compaction that the request names. */
const perRecord = (body: Buffer, value: unknown) =>
  Object.fromEntries([...body.toString('latin1').matchAll(/"(f\d+)\\?":/g)].map(([, id]) => [id, value]));

export const answer: Answerer = (path, body): Reply => {
  if (path.endsWith('/embeddings')) {
    const { input, model } = JSON.parse(body.toString());
    return embeddingsReply(input.length, model === 'packed' ? json(VECTOR_BASE64) : VECTOR_TEXT);
  }
  if (path.endsWith(':batchEmbedContents'))
    return `{"embeddings":[${JSON.parse(body.toString()).requests.map(() => `{"values":${VECTOR_TEXT}}`)}]}`;
  if (path.endsWith('/systemone')) return json({ answers: perRecord(body, { type: 'choice', choice: 'summarize' }) });
  const count = body.includes(RECORDS_WORD) && Number.parseInt(body.toString().split(RECORDS_WORD)[1] as string, 10);
  if (count) return completion(json(listOf(count, (at) => ({ id: `r${at}`, email: `ana${at}@example.com`, age: at }))));
  if (body.includes('"json_object"')) return completion(json(perRecord(body, SUMMARY)));
  const { whole, streams } = path.endsWith('/messages') ? ANTHROPIC : path.includes('/models/') ? GEMINI : OPENAI;
  if (!wantsStream(body) && !path.includes(':stream')) return whole;
  return streams[body.includes(LONG_WORD) ? 1 : 0] as string[];
};
