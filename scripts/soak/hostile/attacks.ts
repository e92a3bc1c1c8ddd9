/** What the hostile tenant does. Each attack resolves to the statuses that it got, where 0 is none. */
import { type ClientRequest, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { chainOf, fanOf, llm, mapsOf, policyOf, SCREENED, times, user } from './documents.ts';
import { BODY_BYTES, grow, pick, type Random } from './generate.ts';
import { APIS } from './providers.ts';
import { SEEDS } from './seeds.ts';

const CHAT = '/v1/chat/completions';
const PATIENCE_MS = 12_000;

interface Manner {
  /** Announces one byte more than it sends. */
  stalls?: boolean;
  /** Takes the reply's headers and no more. */
  unread?: boolean;
  headers?: object;
}

export class Attacker {
  private readonly url: string;
  private readonly secrets: string[];
  private sent = 0;

  constructor(url: string, secrets: string[]) {
    this.url = url;
    this.secrets = secrets;
  }

  /** Its keys take turns. */
  send(path: string, content: Buffer | object, { stalls, unread, headers }: Manner = {}): Promise<number> {
    const body = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const authorization = `Bearer ${this.secrets[this.sent++ % this.secrets.length]}`;
    return new Promise((resolve) => {
      let status = 0;
      const sending: ClientRequest = request(this.url + path, {
        method: 'POST',
        agent: false,
        signal: AbortSignal.timeout(PATIENCE_MS),
        headers: { authorization, 'content-length': body.length + (stalls ? 1 : 0), ...headers },
      });
      sending.on('response', (response) => {
        status = response.statusCode as number;
        response.on('error', () => {}).on('end', () => sending.destroy());
        if (!unread) response.resume();
      });
      sending.on('error', () => {}).on('close', () => resolve(status));
      sending.write(body);
    });
  }

  async repeat(count: number, path: string, content: Buffer | object, manner?: Manner): Promise<number[]> {
    const body = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const replies: Promise<number>[] = [];
    for (let index = 0; index < count; index++) {
      replies.push(this.send(path, body, manner));
      if (manner?.unread) await sleep(300);
    }
    return Promise.all(replies);
  }
}

export type Attack = (attacker: Attacker, random: Random) => Promise<number[]>;

const letters = (count: number) => 'a'.repeat(count);
const rewrite = (inputs: string[], index: number) => ({
  kind: 'rewrite',
  inputs,
  prompt_template: index ? '{{prompt}}.' : '{{prompt}}'.repeat(1000),
});
const condition = (index: number) => ({
  kind: 'condition',
  inputs: ['in'],
  when: { type: 'messageContent', scope: 'any', op: 'contains', value: `ab${index}` },
});

function wideSchema(): Buffer {
  const list = `{"anyOf":[${'{},'.repeat(99_999)}{}]}`;
  const schema = `{"anyOf":[${times(100, () => list)}]}`;
  return Buffer.from(`{"contents":[{"parts":[{"text":"Hi"}]}],"generationConfig":{"responseSchema":${schema}}}`);
}

/** The smallest doubles take the longest to write out. Each is new, so that none is found in the cache. */
function numbersPolicy(bytes: number, random: Random) {
  const backoff_ms = [random(), ...times(Math.floor(bytes / 7) - 100, () => 5e-324)];
  return { policy_ir: policyOf(['meets_req']).with(5, ['always', { action: 'retry_same', backoff_ms }] as never) };
}

/** Conversations of about that size, each of which is costly to guard or to mask in a way of its own. */
function conversationsToScreen(bytes: number): object[][] {
  const repeated = (piece: (index: number) => string) =>
    times(Math.floor(bytes / piece(10_000).length), piece).join('');
  const records = `[${repeated((index) => `{"name":"user ${index}","mail":"u${index}@example.com","note":"${letters(20)}"},`)}0]`;
  const called = (args: string, content: string) => [
    { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: { name: 'look', arguments: args } }] },
    { role: 'tool', tool_call_id: 'a', content },
  ];
  return [
    user(repeated((index) => `u${index}@example.com `)),
    user(repeated((index) => `${index * 7919},${index}.5,2027-01-04\n`)),
    user(repeated((index) => `caf\\u00e9 ${index}\n`)),
    user(' '.repeat(bytes)),
    called(records, 'Done'),
    called('{}', records),
    times(Math.min(150_000, Math.floor(bytes / 60)), (index) => user(`Message number ${index}`)[0] as object),
  ];
}

export const ATTACKS: Record<string, Attack> = {
  'rewrites that multiply': (attacker) =>
    attacker.repeat(8, CHAT, { messages: user(letters(30_000)), flow_ir: chainOf(50, rewrite) }),
  'prompts that multiply': (attacker) =>
    attacker.repeat(8, CHAT, {
      messages: user(letters(30_000)),
      flow_ir: fanOf(200, 'openai', (index) => llm('anthropic', ['in'], { template: '$1'.repeat(1000) + index })),
    }),
  'conditions on a long text': (attacker) =>
    attacker.repeat(4, CHAT, { messages: user('İa'.repeat(10_000_000)), flow_ir: fanOf(200, 'openai', condition) }),
  async 'maps of maps'(attacker) {
    const statuses: number[] = [];
    for (const items of [290, 220, 170]) {
      const flow_ir = mapsOf(items, { kind: 'const', value: 0 });
      statuses.push(await attacker.send(CHAT, { flow_input: times(items, () => 0), flow_ir }));
    }
    return statuses;
  },
  'maps of calls': (attacker) =>
    attacker.repeat(4, CHAT, { flow_input: times(100, () => 0), flow_ir: mapsOf(100, llm('slow', [])) }),
  'maps of long texts': (attacker) =>
    attacker.repeat(4, CHAT, {
      flow_input: times(290, () => letters(3500)),
      flow_ir: mapsOf(290, { kind: 'data', operation: 'split', max_chars: 1 }),
    }),
  'maps of decisions': (attacker) =>
    attacker.repeat(4, CHAT, {
      flow_input: times(100, () => letters(9000)),
      flow_ir: mapsOf(
        100,
        { kind: 'decision', each: { type: 'noul', instructions: letters(1800) }, max_items: 100 },
        1,
      ),
    }),
  async 'texts to guard and mask'(attacker) {
    const statuses: number[] = [];
    for (const [bytes, count] of [
      [24_000_000, 2],
      [7_000_000, 6],
      [1_000_000, 30],
    ] as const) {
      for (const messages of conversationsToScreen(bytes))
        statuses.push(...(await attacker.repeat(count, CHAT, { model: SCREENED, messages })));
    }
    return statuses;
  },
  'a wide schema': (attacker) => attacker.repeat(2, '/v1beta/models/openai:generateContent', wideSchema()),
  'unread replies': (attacker) =>
    attacker.repeat(12, '/v1/compact', { messages: user(letters(30_000_000)) }, { unread: true }),
  'stalled uploads': (attacker) => attacker.repeat(16, CHAT, Buffer.alloc(BODY_BYTES - 1, ' '), { stalls: true }),
  'stalled small uploads': (attacker) => attacker.repeat(1500, CHAT, Buffer.alloc(200_000, ' '), { stalls: true }),
  'compressed bodies': (attacker) =>
    attacker.repeat(50, CHAT, gzipSync(JSON.stringify({ model: 'gemini', messages: user(letters(30_000_000)) })), {
      headers: { 'content-encoding': 'gzip' },
    }),
  'many light bodies of many values': (attacker) =>
    attacker.repeat(300, '/v1/messages', { model: 'gemini', max_tokens: 9, messages: times(5000, () => user('a')[0]) }),
  'parallel calls': (attacker) =>
    attacker.repeat(50, CHAT, {
      messages: user('Hi'),
      flow_ir: fanOf(200, 'openai', (index) => llm('slow', ['in'], { system: `${index}` })),
    }),
  'replies that are slow to check': (attacker) =>
    attacker.repeat(40, CHAT, {
      messages: user('Hi'),
      flow_ir: chainOf(1, (inputs) => llm('wordy', inputs, { schema: { type: 'string', pattern: 'b(a?){400}' } })),
    }),
  'replies that never end': (attacker) => attacker.repeat(12, CHAT, { model: 'endless', messages: user('Hi') }),
  'events that never end': (attacker) =>
    attacker.repeat(12, CHAT, { model: 'endless-event', messages: user('Hi'), stream: true }),
  'fast streams of small chunks': (attacker) =>
    attacker.repeat(64, CHAT, { model: 'chatty', messages: user('Hi'), stream: true }),
  'a huge stream': (attacker) => attacker.repeat(4, '/v1/responses', { model: 'flood', input: 'Hi', stream: true }),
  'a huge stream through a flow': (attacker) =>
    attacker.repeat(4, '/v1/responses', {
      input: 'Hi',
      stream: true,
      flow_ir: chainOf(1, (inputs) => ({ kind: 'model', inputs, targets: [{ model: 'flood' }] })),
    }),
  'policies of numbers': (attacker, random) =>
    Promise.all(
      [1_000_000, 1_000_000, 120_000, 120_000, ...times(20, () => 16_000), ...times(50, () => 4000)].map((bytes) =>
        attacker.send('/x/policy/normalize', numbersPolicy(bytes, random)),
      ),
    ),
};

export function generatedRequest(template: string, random: Random) {
  const model = pick(random, [...APIS, SCREENED]);
  const { body, how } = grow(pick(random, SEEDS[template] ?? [])(model), random);
  const path = template.replace('{model}', model) + (template.includes(':stream') ? '?alt=sse' : '');
  return { path, body, about: `${path} for ${model}: ${how}` };
}
