/** Anthropic's Messages API as a provider speaks it, written apart from the adapter. */
import { randomUUID } from 'node:crypto';
import { checkProfile } from './vendor-rules.ts';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};
const BODY =
  'model max_tokens messages system stream temperature top_p top_k stop_sequences thinking tools tool_choice ' +
  'output_config cache_control metadata service_tier container diagnostics inference_geo speed context_management mcp_servers output_format';

function demand(condition, problem) {
  if (!condition) throw new Error(`Anthropic would refuse this request: ${problem}`);
}

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const all = (content, type) => blocksOf(content).filter((block) => block.type === type);
const textsOf = (content) => all(content, 'text').map(({ text }) => text);
const isThought = (block) => /^(redacted_)?thinking$/.test(block?.type);

function checkBlock({ type, text, id, input, signature, source }) {
  demand(type !== 'text' || text.trim(), 'text blocks must hold more than white space');
  demand(type !== 'tool_use' || /^[a-zA-Z0-9_-]+$/.test(id), `the tool_use id ${id} does not match the pattern`);
  demand(type !== 'tool_use' || input?.constructor === Object, 'a tool input must be an object');
  demand(type !== 'thinking' || signature, 'thinking needs its signature');
  demand(!['image', 'document'].includes(type) || source?.type, 'media need a source');
}

function checkMessages(given, thinking, { late_instructions }) {
  demand(given?.length > 0, 'at least one message is required');
  // Neighbouring answers count as one.
  const messages = [];
  for (const { role, content, ...rest } of given) {
    const continues = role === 'assistant' && messages.at(-1)?.role === role;
    messages.push({
      role,
      ...rest,
      content: continues ? [messages.pop().content, content].flatMap(blocksOf) : content,
    });
  }
  const callIds = (message) => all(message?.content, 'tool_use').map(({ id }) => id);
  const resultIds = (message) => all(message?.content, 'tool_result').map((block) => block.tool_use_id);
  for (const [index, message] of messages.entries()) {
    const { role, content, ...rest } = message;
    demand(['user', 'assistant', 'system'].includes(role), `unexpected role "${role}"`);
    demand(
      role !== 'system' || (index > 0 && (late_instructions ?? 'never') !== 'never'),
      "role 'system' is not supported",
    );
    // A system message may set the effort from there on.
    for (const name in rest) demand(role === 'system' && name === 'output_config', `unknown name ${name}`);
    demand(content?.length > 0, 'a message needs content');
    blocksOf(content).forEach(checkBlock);
    const results = resultIds(message);
    demand(String(callIds(messages[index - 1]).sort()) === String(results.sort()), 'results must match the calls');
    demand(all(blocksOf(content).slice(results.length), 'tool_result').length === 0, 'results must come first');
  }
  demand(callIds(messages.at(-1)).length === 0, 'a tool call has no result');
  const ids = messages.flatMap(callIds);
  demand(new Set(ids).size === ids.length, 'tool_use ids must be unique');
  const loop = messages[messages.findLastIndex((turn) => turn.role === 'user' && resultIds(turn).length === 0) + 1];
  demand(thinking?.type !== 'enabled' || !loop || isThought(loop.content[0]), 'a tool loop must start with thinking');
}

function checkModel(vendor, body) {
  const { model, thinking: { type } = {}, tools = [], output_config: { effort, format } = {} } = body;
  const forcesTool = ['any', 'tool'].includes(body.tool_choice?.type);
  const profile = checkProfile('anthropic', vendor, {
    model,
    params: body,
    limit: body.max_tokens,
    effort,
    thinking: type,
    thinks: type === 'enabled' || type === 'adaptive',
    forcesTool,
    tools: tools.flatMap((tool) => (tool.input_schema ? { ...tool, schema: tool.input_schema } : [])),
    answerSchema: format?.schema,
  });
  demand(type !== 'enabled' || !forcesTool, 'thinking may not be enabled when tool_choice forces tool use');
  demand(type !== 'enabled' || profile.thinking !== 'adaptive', 'a thinking budget is not supported');
  demand(type !== 'adaptive' || !profile.thinking?.startsWith('budget'), 'adaptive thinking is not supported');
  demand(
    type !== 'disabled' || !profile.efforts?.length || profile.efforts.includes('none'),
    'thinking cannot be disabled',
  );
  demand(!effort || profile.thinking !== 'budget', 'the effort parameter is not supported');
  return profile;
}

function read({ path, headers, body, vendor }) {
  demand(/\/messages(\?|$)/.test(path), `no method at ${path}`);
  demand(headers['anthropic-version'], 'the anthropic-version header is required');
  for (const name in body) demand(BODY.split(' ').includes(name), `unknown name "${name}"`);
  const { model, max_tokens, system, messages, thinking, tools = [] } = body;
  demand(Number.isInteger(max_tokens), 'max_tokens is required');
  const budget = thinking?.budget_tokens;
  demand(thinking?.type !== 'enabled' || (budget >= 1024 && budget < max_tokens), 'the budget is out of range');
  blocksOf(system).forEach(checkBlock);
  checkMessages(messages, thinking, checkModel(vendor, body));
  for (const tool of tools) demand(tool.type || tool.input_schema?.type === 'object', 'a tool needs an object schema');
  demand(!body.tool_choice || tools.length > 0, 'tool_choice needs tools');
  return {
    model,
    system: textsOf(system),
    turns: messages.map(({ role, content }) => ({
      role,
      text: textsOf(content).join(''),
      images: all(content, 'image').length,
      toolCalls: all(content, 'tool_use').map(({ id, name, input }) => ({ id, name, args: input })),
      toolResults: all(content, 'tool_result').map((result) => textsOf(result.content).join('')),
    })),
    tools: tools.map(({ name }) => name),
    stream: body.stream === true,
  };
}

export const anthropicFrame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

/** Beyond the common members, an answer may have `thoughts` (blocks), a `stopReason` and more members of `usage`. */
function messageOf({ text, toolCalls = [], thoughts = [], stopReason, usage = { input: 1000, output: 500 } }, parse) {
  const { input, output, ...details } = usage;
  const calls = toolCalls.map(({ id, name, args }) => ({
    type: 'tool_use',
    id: id ?? `toolu_${randomUUID().replaceAll('-', '').slice(0, 24)}`,
    name,
    input: parse(args),
  }));
  return {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model: 'mock',
    content: [...thoughts, ...(text ? [{ type: 'text', text }] : []), ...calls],
    stop_reason: stopReason ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: { input_tokens: input, output_tokens: output, ...details },
  };
}

const reply = (answer = {}) => messageOf(answer, (args) => JSON.parse(args || '{}'));

const thirds = (text) => text.match(new RegExp(`.{1,${Math.ceil([...text].length / 3) || 1}}`, 'gsu')) ?? [];

/** A block as it starts, and the deltas that fill it. */
function streamed(block) {
  const deltas = (type, member, text) => thirds(text).map((piece) => ({ type, [member]: piece }));
  if (block.type === 'text') return [{ ...block, text: '' }, deltas('text_delta', 'text', block.text)];
  if (block.type === 'tool_use') {
    const type = 'input_json_delta';
    return [{ ...block, input: {} }, [{ type, partial_json: '' }, ...deltas(type, 'partial_json', block.input)]];
  }
  if (block.type !== 'thinking') return [block, []];
  const signature = { type: 'signature_delta', signature: block.signature };
  return [
    { ...block, thinking: '', signature: '' },
    [...deltas('thinking_delta', 'thinking', block.thinking), signature],
  ];
}

function events(answer = {}) {
  const message = messageOf(answer, (args) => args ?? '');
  const { content: blocks, stop_reason, usage } = message;
  const start = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  const opening = [{ type: 'message_start', message: start }, { type: 'ping' }];
  const content = blocks
    .map(streamed)
    .flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]);
  // The start of a text block says nothing yet, so the first frame of `content` is always content.
  if (blocks[0]?.type === 'text') opening.push(content.shift());
  const totals = { input_tokens: null, cache_read_input_tokens: null, output_tokens: usage.output_tokens };
  const closing = [
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: totals },
    { type: 'message_stop' },
  ];
  return {
    opening: opening.map(anthropicFrame),
    content: content.map(anthropicFrame),
    closing: closing.map(anthropicFrame),
  };
}

const errorBody = (status, message) => ({
  type: 'error',
  error: { type: ERROR_TYPES[status] ?? 'api_error', message },
});

export const anthropicWire = {
  api: 'anthropic',
  read,
  reply,
  events,
  errorEvent: (message) => anthropicFrame(errorBody(529, message)),
  errorBody,
};
