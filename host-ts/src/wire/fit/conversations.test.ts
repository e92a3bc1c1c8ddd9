import { join } from 'node:path';
import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../../test/support/cli.ts';
import { HELLO } from '../../../test/support/gateway.ts';
import { chunk, completion, USAGE } from '../../../test/support/mock-provider.ts';
import { CLIENTS } from '../../../test/support/protocol-clients.ts';
import { fittedIn, startVendors, wireAt } from '../../../test/support/vendors.ts';

const [chat, responses, messages, gemini] = CLIENTS;
const RESPONSES = { preset: 'openai', api: 'responses' };
const MISTRAL = ['mistral', 'mistral-small-latest'];
const CLAUDE = ['anthropic', 'claude-haiku-4-5'];
const GEMINI = ['gemini', 'gemini-3-flash-preview'];
const OPENAI = ['openai', 'gpt-4o-mini'];
const NOVA = [{ preset: 'bedrock', region: 'us-east-1' }, 'us.amazon.nova-pro-v1:0'];
const EACH_FORMAT = [OPENAI, MISTRAL, [RESPONSES, 'gpt-5'], CLAUDE, GEMINI, NOVA];

const OSLO = { name: 'weather', args: '{"city":"Oslo"}' };
const call = (id, args = '{}') => ({ id, type: 'function', function: { name: 'weather', arguments: args } });
const calling = (...tool_calls) => ({ role: 'assistant', content: null, tool_calls });
const result = (tool_call_id, content = 'sun') => ({ role: 'tool', tool_call_id, content });

async function start(offers, answer = undefined, settings = {}) {
  const vendors = await startVendors(offers, answer, settings);
  const ask = (client, turns, rest = {}) =>
    client.ask(turns, { url: vendors.url, key: 'none', model: 'small', tool: 'weather', ...rest });
  const read = () => wireAt(vendors.calls.at(-1).path).read(vendors.calls.at(-1));
  return { ...vendors, ask, read };
}

test.each(CLIENTS)("a $name client's tool loop moves from Claude to Mistral", async (client) => {
  const { ask, sent } = await start([CLAUDE, MISTRAL], { toolCalls: [OSLO, OSLO] });
  const first = await ask(client, [client.question('Oslo?')]);
  const turns = [
    ...first.turns,
    ...client.results(first.calls.map((each) => ({ ...each, result: 'sün' }))),
    client.question('And?'),
  ];
  const second = await ask(client, turns, { model: 'b/small', stream: true });

  const [, answer, ...rest] = sent().messages;
  const ids = answer.tool_calls.map(({ id }) => id);
  expect(new Set(ids.filter((id) => /^[a-z\d]{9}$/i.test(id))).size).toBe(2);
  expect(rest).toMatchObject([
    ...ids.map((id) => result(id, expect.stringContaining('sün'))),
    { role: 'assistant' },
    { role: 'user' },
  ]);
  expect(second.calls).toMatchObject([{ name: 'weather' }, { name: 'weather' }]);
});

test('Mistral gets its own name for a seed, and no bookkeeping', async () => {
  const { ask, sent } = await start([MISTRAL]);
  const { xRouter } = await ask(chat, HELLO, { tool: undefined, extra: { seed: 7, user: 'ann', store: false } });
  expect(sent()).toEqual({ model: MISTRAL[1], messages: HELLO, random_seed: 7 });
  expect(fittedIn(xRouter)).toEqual(['store: left out', 'user: left out', 'seed: sent as random_seed']);
});

test.each([false, true])('a name that the vendor refuses is replaced, and comes back (stream: %s)', async (stream) => {
  const tool = `mcp.server:${'x'.repeat(70)}`;
  const { ask, read } = await start([OPENAI], (asked, wire) => ({
    toolCalls: [{ ...OSLO, name: wire.read(asked).tools[0] }],
  }));
  const first = await ask(messages, HELLO, { tool, stream });
  await ask(messages, [...first.turns, ...messages.results([{ ...first.calls[0], result: 'sun' }])], { tool });
  expect(first.calls[0].name).toBe(tool);
  expect(read().turns[1].toolCalls[0].name).toBe(read().tools[0]);
});

test('a hosted tool is not lost when the tools beside it are fitted', async () => {
  const { ask, calls } = await start([OPENAI]);
  const tools = [
    { name: 'a.b', input_schema: { type: 'object' } },
    { type: 'web_search_20250305', name: 'web_search' },
  ];
  await expect(ask(messages, HELLO, { extra: { tools } })).rejects.toThrow('tools/1');
  expect(calls).toEqual([]);
});

describe.each(EACH_FORMAT)('a history that %j with %s would refuse is mended', (...offer) => {
  test('whether a result, a call, their order or an id is at fault', async () => {
    const { ask, read } = await start([offer]);
    const resultsOf = async (...turns) => {
      await ask(chat, [...HELLO, ...turns]);
      return read().turns.flatMap(({ toolResults }) => toolResults);
    };
    const long = 'c'.repeat(100);
    expect(await resultsOf(calling(call('a'), call('b')), result('b'), ...HELLO)).toEqual([
      'No result was recorded for this call.',
      'sun',
    ]);
    expect(await resultsOf(calling(call('a')), ...HELLO, result('a'))).toEqual(['sun']);
    expect(await resultsOf(calling(call(long)), result(long))).toEqual(['sun']);
    expect(await resultsOf(result('a', 'rain'))).toEqual([]);
    expect(read().turns.at(-1).text).toContain('<tool_result>\nrain\n</tool_result>');
  });
});

test("a Responses client's own call without a result gets one", async () => {
  const { ask, sent } = await start([[RESPONSES, 'gpt-5']]);
  const item = { type: 'function_call', call_id: 'a', name: 'weather', arguments: '{}' };
  await ask(responses, [...HELLO, item, ...HELLO]);
  expect(sent().input).toMatchObject([...HELLO, item, { type: 'function_call_output', call_id: 'a' }, ...HELLO]);
});

test('arguments that were cut short reach Claude as text', async () => {
  const { ask, read } = await start([CLAUDE]);
  await ask(chat, [...HELLO, calling(call('a', '{"cut')), result('a')]);
  expect(read().turns[1].toolCalls[0].args).toEqual({ malformed_arguments: '{"cut' });
});

test("Claude Code's billing block goes to Claude alone", async () => {
  const { ask, read } = await start([CLAUDE, OPENAI, GEMINI, [{ api: 'anthropic' }, 'qwen3-coder']]);
  const texts = ['x-anthropic-billing-header: cc_version=2.1; cch=a1b2c;', 'You code.'];
  const system = texts.map((text) => ({ type: 'text', text }));
  for (const provider of 'abcd') {
    const { xRouter } = await ask(messages, HELLO, { model: `${provider}/small`, system });
    expect([read().system, fittedIn(xRouter)]).toEqual(
      provider === 'a' ? [texts, undefined] : [['You code.'], ['system/0: left out']],
    );
  }
});

describe('a late system message stays in place', () => {
  const turns = [...HELLO, { role: 'assistant', content: 'Hi' }, ...HELLO, { role: 'system', content: 'Be brief.' }];

  test.each([CLAUDE, GEMINI, MISTRAL, NOVA])("as the user's at %j with %s", async (...offer) => {
    const { ask, read } = await start([offer]);
    await ask(chat, turns, { system: 'You code.' });
    expect(read().system).toEqual(['You code.']);
    expect(read().turns.at(-1).text).toContain('<system>\nBe brief.\n</system>');
  });

  test('as itself, where Claude heeds it', async () => {
    const { ask, sent } = await start([['anthropic', 'claude-opus-5']]);
    await ask(chat, turns);
    expect(sent().messages.at(-1)).toEqual({ role: 'system', content: [{ type: 'text', text: 'Be brief.' }] });
  });
});

describe("a system message that a plugin adds to a conversation in the provider's own format", () => {
  const REMINDER = '<system>\nBe brief.\n</system>';
  const reminding = (place) => {
    const source = `export default {
      inputs: { request: 'request' }, outputs: { request: 'request' }, mask: false,
      run({ request }) {
        request.messages.splice(${place}, 0, { role: 'system', content: 'Be brief.' });
        return { request };
      },
    };`;
    const wire = (source, target, port) => ({ source, sourcePort: port, target, targetPort: port });
    const pipeline = {
      nodes: [
        { id: 'start', type: 'generator' },
        { id: 'remind', type: 'plugin', data: { pluginName: 'remind' } },
        { id: 'call', type: 'model', data: { passthrough: true } },
        { id: 'end', type: 'sink' },
      ],
      edges: [wire('start', 'remind', 'request'), wire('remind', 'call', 'request'), wire('call', 'end', 'response')],
    };
    const remind = join(folderWith({ 'remind.mjs': source }), 'remind.mjs');
    return { plugins: { remind }, middlewares: [{ name: 'remind', pipeline }] };
  };

  test.each([
    ['a model that is not known', messages, ['anthropic', 'house-model']],
    ['a Claude that refuses it', messages, CLAUDE],
    ['a Claude that would not heed it', messages, ['anthropic', 'claude-sonnet-5']],
    ['a Claude that takes it only after a question', messages, ['anthropic', 'claude-opus-5']],
    ['Gemini', gemini, GEMINI],
  ])("is the user's, in its place, for %s", async (_, client, offer) => {
    const { ask, read } = await start([offer], undefined, reminding(-1));
    const { turns } = await ask(client, [client.question('One')]);
    await ask(client, [...turns, client.question('Two')]);
    expect(read().system).toEqual([]);
    expect(read().turns[2]).toMatchObject({ role: 'user', text: expect.stringContaining(REMINDER) });
  });

  test("leaves the client's own as it was written", async () => {
    const { ask, sent } = await start([['anthropic', 'claude-sonnet-5']], undefined, reminding(1));
    const own = { role: 'system', content: [{ type: 'text', text: 'Mine.' }] };
    await ask(messages, [...HELLO, { role: 'assistant', content: 'Hi' }, ...HELLO, own]);
    expect(sent().messages[0].content.at(-1).text).toBe(REMINDER);
    expect(sent().messages.at(-1)).toEqual(own);
  });
});

test('thinking that a client dropped is restored only on the same prefix', async () => {
  const thought = { type: 'thinking', thinking: 'Let me look.', signature: 'c2ln' };
  const { ask, sent } = await start([['anthropic', 'claude-opus-4-7']], { thoughts: [thought], toolCalls: [OSLO] });
  const [{ id }] = (await ask(chat, HELLO, { system: 'One' })).calls;
  const turns = [...HELLO, calling(call(id, OSLO.args)), result(id)];

  await ask(chat, turns, { system: 'One' });
  expect(sent().messages[1].content).toMatchObject([thought, { type: 'tool_use' }]);
  await ask(chat, turns, { system: 'Two' });
  expect(sent().messages[1].content).toMatchObject([{ type: 'tool_use' }]);
});

describe.each([
  ['deepseek', 'deepseek-v4-flash', { reasoning_content: 'Let me look.' }],
  [
    'openrouter',
    'anthropic/claude-opus-4.7',
    { reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hm', signature: 'c2ln' }] },
  ],
])("%s gets its reasoning back on a client's second turn", (host, model, reasoning) => {
  const tool_calls = [{ index: 0, ...call('call_0', OSLO.args) }];
  const answer = ({ body }) =>
    body.stream
      ? [
          chunk({ role: 'assistant', ...reasoning }),
          chunk({ tool_calls }),
          { ...chunk({}, 'tool_calls'), usage: USAGE },
        ]
      : completion(null, { ...reasoning, tool_calls, finish_reason: 'tool_calls' });

  test.each(CLIENTS)('$name', async (client) => {
    const { ask, sent } = await start([[host, model]], answer);
    for (const stream of [false, true]) {
      const first = await ask(client, [client.question(`Oslo? ${stream}`)], { stream });
      await ask(client, [...first.turns, ...client.results([{ ...first.calls[0], result: 'sun' }])]);
      expect(sent().messages[1]).toMatchObject(reasoning);
    }
  });
});

describe.each([
  ['a compatible server', [{ api: 'openai' }, 'kimi-k2-thinking'], messages, 'functions.weather:10'],
  ['DeepSeek', ['deepseek', 'deepseek-v4-flash'], chat, 'call_0'],
  ['the Messages API', ['anthropic', 'claude-opus-4-7'], chat, 'functions_weather_10'],
  ['the Messages API', ['anthropic', 'claude-opus-4-7'], chat, 'call_0'],
  ['the Responses API', [RESPONSES, 'gpt-5'], chat, 'functions.weather:10'],
  ['the Responses API', [RESPONSES, 'gpt-5'], chat, 'call_0'],
])('%s', (_, offer, client, id) => {
  const answer = ({ raw }, { api }) => {
    const thinking = `A thought for ${/Ana|Bo/.exec(raw)}`;
    if (api !== 'openai')
      return { thoughts: [{ type: 'thinking', thinking, signature: 'c2ln' }], toolCalls: [{ id, ...OSLO }] };
    return completion(null, { reasoning_content: thinking, tool_calls: [call(id)], finish_reason: 'tool_calls' });
  };

  test(`gets each conversation's own reasoning back, though every call has the id ${id}`, async () => {
    const { ask, sent } = await start([offer], answer);
    const question = [client.question('Hi')];
    const firsts = { Ana: await ask(client, question, { system: 'Ana' }) };
    firsts.Bo = await ask(client, question, { system: 'Bo' });
    for (const [system, { turns, calls }] of Object.entries(firsts)) {
      const answered = client === chat ? [...question, calling(call(id, OSLO.args))] : turns;
      await ask(client, [...answered, ...client.results([{ ...calls[0], result: 'sun' }])], { system });
      expect(JSON.stringify(sent()).match(/A thought for \w+/g)).toEqual([`A thought for ${system}`]);
    }
  });
});

describe('a link to a file', () => {
  const url = 'https://files.test/a.pdf';
  const turns = [
    {
      role: 'user',
      content: [
        { type: 'input_text', text: 'Read it.' },
        { type: 'input_file', file_url: url },
      ],
    },
  ];

  test.each([
    [OPENAI, `"file_url":"${url}"`],
    [CLAUDE, `{"type":"url","url":"${url}"}`],
    [GEMINI, `"fileUri":"${url}"`],
    [MISTRAL, `"document_url":"${url}"`],
    [['openrouter', 'openai/gpt-4o-mini'], `"file_data":"${url}"`],
  ])('reaches %j in its own form, past a server that takes none', async (offer, wanted) => {
    const { ask, calls } = await start([['vllm', 'qwen3-8b'], offer]);
    await ask(responses, turns);
    expect(calls).toMatchObject([{ provider: 'b', raw: expect.stringContaining(wanted) }]);
  });
});

describe('a schema', () => {
  const properties = {
    n: { type: 'integer', minimum: 1 },
    tags: { type: 'array', items: { type: 'string' }, maxItems: 3 },
  };
  const schema = { type: 'object', properties };

  test.each([
    [chat, { response_format: { type: 'json_schema', json_schema: { name: 'n', schema } } }],
    [messages, { output_config: { format: { type: 'json_schema', schema } } }],
  ])('tells Claude in words of the bounds that it cannot enforce, %#', async (client, extra) => {
    const { ask, sent } = await start([CLAUDE], { text: '{}' });
    await ask(client, HELLO, { extra });
    expect(sent().output_config.format.schema).toEqual(transformJSONSchema(schema));
  });

  test.each([OPENAI, [RESPONSES, 'gpt-5'], CLAUDE])('of a tool is one object, for %j with %s', async (...offer) => {
    const { ask, calls } = await start([offer]);
    const parameters = { anyOf: [schema, { type: 'object', properties: { list: { type: 'array' } } }] };
    const tools = [{ type: 'function', function: { name: 'f', parameters } }];
    expect(fittedIn((await ask(chat, HELLO, { extra: { tools } })).xRouter)).toEqual(['tools: schema fitted']);
    expect(calls[0].raw).toContain('"properties":{"n":{"type":"integer","minimum":1},"tags"');
  });
});
