/** The requests that are timed, each as a function of its size. */
import type { Work } from '../load.ts';
import { ANSWER } from '../mock.ts';
import { conversation, POLICY } from '../workloads.ts';
import { APIS, CHUNK_COUNTS, embeddingsReply, LONG_WORD, SUMMARY, VECTOR, VECTOR_BASE64 } from './providers.ts';

/** `payload` is the JSON that the gateway has most work with, where that is not the request. */
export type Call = Omit<Work, 'name'> & { payload?: string };

export interface Feature {
  name: string;
  unit: string;
  size: number;
  call(size: number): Call;
}

type Messages = ReturnType<typeof conversation>;

export const CHAT = '/v1/chat/completions';
export const post = (path: string, body: object, expect = ANSWER): Call => ({
  path,
  body: JSON.stringify(body),
  expect,
});

const CLIENTS: Record<string, (model: string, messages: Messages, stream: boolean) => Call> = {
  chat: (model, messages, stream) => post(CHAT, { model, messages, stream }),
  responses: (model, input, stream) => post('/v1/responses', { model, input, stream }),
  anthropic: (model, messages, stream) => post('/v1/messages', { model, messages, stream, max_tokens: 1024 }),
  gemini: (model, messages, stream) =>
    post(`/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`, {
      contents: messages.map(({ role, content }) => ({
        role: role === 'user' ? role : 'model',
        parts: [{ text: content }],
      })),
    }),
};

const pairs = Object.entries(CLIENTS).flatMap(([client, send]) =>
  APIS.map((api) => ({ name: `${client} → ${api}`, send: send.bind(undefined, api) })),
);
/** An odd number, so that the user speaks first and last. */
const turns = (bytes: number, count: number) => conversation(bytes, count | 1);
const ofBytes = (bytes: number) => turns(bytes, Math.floor(bytes / 1090));

export const smallChats: Feature[] = pairs.map(({ name, send }) => ({
  name,
  unit: 'bytes',
  size: 100,
  call: (bytes) => send(turns(bytes, 1), false),
}));

export const largeChats: Feature[] = pairs.map(({ name, send }) => ({
  name,
  unit: 'KB',
  size: 21.8,
  call: (kb) => send(ofBytes(kb * 1000), false),
}));

export const shortTurns: Feature[] = pairs.map(({ name, send }) => ({
  name,
  unit: 'messages',
  size: 100,
  call: (count) => send(turns(count * 100, count), false),
}));

export const streams: Feature[] = pairs.map(({ name, send }) => ({
  name,
  unit: 'chunks',
  size: CHUNK_COUNTS[0],
  call: (count) => ({
    ...send([{ role: 'user', content: count === CHUNK_COUNTS[0] ? 'Hello.' : LONG_WORD }], true),
    expect: ` word${count - 1}`,
  }),
}));

export const routes: Feature[] = Object.entries({ '20-node pipeline': 'twenty', 'route logic': 'logic' }).flatMap(
  ([name, model]) =>
    [0.1, 21.8].map((size) => ({
      name,
      unit: 'KB',
      size,
      call: (kb) => post(CHAT, { model, user: 'ana', messages: ofBytes(kb * 1000) }),
    })),
);

/** Up to 128 records of many small values, which cost more than one long string. The result shows that `node` ran. */
function dataCall(node: object, expect: string, bytes: number): Call {
  const count = Math.min(126, Math.floor(bytes / 200));
  const line = { n: 1.5, ok: true, text: 'the café said "try again"' };
  const lines = Array(Math.max(1, Math.floor((bytes / count - 50) / 58))).fill(line);
  const each = (value: unknown) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`r${at}`, value]));
  const flow_input = {
    records: { first: 'old', ...each(lines) },
    verdicts: each({ choice: 'keep' }),
    changes: { first: 'new' },
    extra: { added: 'last' },
  };
  const read = (key: string) => ({ kind: 'data', operation: 'project', inputs: ['in'], path: [key] });
  const { inputs } = node as { inputs: string[] };
  const nodes = {
    in: { kind: 'input' },
    ...Object.fromEntries(inputs.filter((key) => key !== 'in').map((key) => [key, read(key)])),
    result: { kind: 'data', ...node },
    out: { kind: 'output', inputs: ['result'] },
  };
  const messages = [{ role: 'user', content: 'Go.' }];
  return post(CHAT, { messages, flow_ir: ['flow', nodes], flow_input }, JSON.stringify(expect).slice(1, -1));
}

export const dataOperations: Feature[] = (
  [
    [{ operation: 'project', inputs: ['in'], path: ['records'] }, '{"first":"old","r0":'],
    [{ operation: 'select', inputs: ['records', 'verdicts'], field: 'choice', equals: 'keep' }, '{"r0":[{'],
    [{ operation: 'overlay', inputs: ['records', 'changes'] }, '{"first":"new","r0":'],
    [{ operation: 'union', inputs: ['records', 'extra'] }, '}],"added":"last"}'],
  ] as const
).flatMap(([node, expect]) =>
  [1, 102.4].map((size) => ({
    name: node.operation,
    unit: 'KiB',
    size,
    call: (kib) => dataCall(node, expect, kib * 1024),
  })),
);

export const compactions: Feature[] = Object.entries({ plain: undefined, selective: POLICY }).flatMap(
  ([name, decision_policy_ir]) =>
    [20, 200].map((size) => ({
      name,
      unit: 'messages',
      size,
      call: (count) =>
        post('/v1/compact', { messages: turns(count * 500, count), decision_policy_ir }, `[Summary] ${SUMMARY}`),
    })),
);

const FLOATS = String(VECTOR[0]).slice(0, 7);

export const embeddings: Feature[] = (
  [
    ['floats, as they come', 'floats', 'float'],
    ['base64, as it comes', 'packed', 'base64'],
    ['floats as base64', 'floats', 'base64'],
    ['base64 as floats', 'packed', 'float'],
    ["Gemini's floats as base64", 'gemini-floats', 'base64'],
  ] as const
).map(([name, model, encoding_format]) => ({
  name,
  unit: 'vectors',
  size: 5,
  call: (count) => ({
    ...post(
      '/v1/embeddings',
      { model, encoding_format, input: Array(count).fill(ANSWER) },
      encoding_format === 'float' ? FLOATS : VECTOR_BASE64,
    ),
    payload: model === 'packed' && encoding_format === 'base64' ? undefined : embeddingsReply(count),
  }),
}));

const messages = [{ role: 'user', content: 'Hello.' }];
const cheapest = (count: number) => `model-${count - 1}"`;

/** Here the size is the server's number of offers. */
export const rankings: Feature[] = [10, 200].flatMap((size): Feature[] => [
  { name: 'chat, default profile', unit: 'offers', size, call: (count) => post(CHAT, { messages }, cheapest(count)) },
  {
    name: "chat, caller's policy",
    unit: 'offers',
    size,
    call: (count) => post(CHAT, { messages, policy_ir: POLICY }, cheapest(count)),
  },
  { name: '/x/rank', unit: 'offers', size, call: (count) => post('/x/rank', { policy_ir: POLICY }, cheapest(count)) },
]);
