/**
 * OpenAI's Responses API as a provider speaks it, written apart from the adapter. Its rules come from the types of the
 * `openai` package and from the refusals in recorded traffic.
 */
import { randomBytes } from 'node:crypto';
import { openaiWire } from './openai-wire.ts';
import { checkProfile } from './vendor-rules.ts';

const words = (text) => text.split(' ');
const BODY = words(
  'background context_management conversation include input instructions max_output_tokens max_tool_calls metadata model ' +
    'moderation parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options ' +
    'prompt_cache_retention reasoning safety_identifier service_tier store stream stream_options temperature text ' +
    'tool_choice tools top_logprobs top_p truncation user client_metadata',
);
const ITEM_MEMBERS = {
  message: words('role content phase'),
  reasoning: words('summary content encrypted_content'),
  function_call: words('call_id name namespace arguments caller parsed_arguments'),
  function_call_output: words('call_id output caller'),
  custom_tool_call: words('call_id name namespace input caller'),
  custom_tool_call_output: words('call_id output caller'),
};
const PART_TYPES = { assistant: words('output_text refusal'), other: words('input_text input_image input_file') };
const EFFORTS = words('none minimal low medium high xhigh max');
const ENCRYPTED = 'gAAAAA';

function demand(condition, problem) {
  if (!condition) throw new Error(`the Responses API would refuse this request: ${problem}`);
}

const partsOf = (content) => (typeof content === 'string' ? [{ text: content }] : content);
const textOf = (content) =>
  partsOf(content)
    .map((part) => part.text ?? '')
    .join('');
const typeOf = (item) => item.type ?? 'message';
const isCall = ({ type }) => type === 'function_call' || type === 'custom_tool_call';
const isResult = ({ type }) => type === 'function_call_output' || type === 'custom_tool_call_output';
const isInstruction = (item) => typeOf(item) === 'message' && (item.role === 'system' || item.role === 'developer');

function checkParts(content, role) {
  demand(typeof content === 'string' || Array.isArray(content), 'content must be a string or a list');
  for (const part of typeof content === 'string' ? [] : content) {
    demand((PART_TYPES[role] ?? PART_TYPES.other).includes(part.type), `invalid type "${part.type}" for ${role}`);
    demand(part.type !== 'input_image' || typeof (part.image_url ?? part.file_id) === 'string', 'an image needs a URL');
    if (part.file_data) demand(part.file_data.startsWith('data:') && part.filename, 'file_data needs data and a name');
  }
}

function checkItem(item, next, body) {
  const type = typeOf(item);
  for (const name in ITEM_MEMBERS[type] && item)
    demand([...ITEM_MEMBERS[type], 'type', 'id', 'status'].includes(name), `unknown name "${name}" in ${type}`);
  demand(type !== 'item_reference' && !item.id?.includes('flowir'), `item ${item.id} not found`);
  demand((item.call_id?.length ?? 0) <= 64, 'a call_id is too long');
  if (type === 'message') {
    demand(words('user assistant system developer').includes(item.role), `invalid role "${item.role}"`);
    checkParts(item.content, item.role);
  }
  if (isResult(item)) checkParts(item.output, 'tool');
  demand(type !== 'function_call' || typeof item.arguments === 'string', 'arguments must be a string');
  if (type !== 'reasoning') return;
  demand(Array.isArray(item.summary), 'reasoning needs a summary');
  if (item.encrypted_content) demand(item.encrypted_content.startsWith(ENCRYPTED), 'the encrypted content is not ours');
  else demand(body.store !== false, `item ${item.id} not found, since store is false`);
  const isFollowed = next && (typeOf(next) !== 'message' || (next.role === 'assistant' && next.id));
  demand(isFollowed && !isResult(next), 'reasoning was provided without its required following item');
}

function checkItems(items, body) {
  for (const [at, item] of items.entries()) checkItem(item, items[at + 1], body);
  const named = (list) => list.map(({ type, call_id }) => `${type.replace('_output', '')} ${call_id}`);
  const [calls, results] = [named(items.filter(isCall)), named(items.filter(isResult))];
  for (const call of calls) demand(results.includes(call), `no tool output found for ${call}`);
  if (body.previous_response_id || body.conversation) return;
  const searches = items
    .filter(({ type }) => type === 'tool_search_call')
    .map(({ call_id }) => `function_call ${call_id}`);
  for (const result of results) demand([...calls, ...searches].includes(result), `no tool call found for ${result}`);
}

function toolsOf(body, items) {
  const given = [...(body.tools ?? []), ...items.flatMap((item) => item.tools ?? [])];
  const tools = given.flatMap((tool) => (tool.type === 'namespace' ? tool.tools : tool));
  for (const tool of tools.filter(({ type }) => type === 'function' || type === 'custom'))
    demand(/^[\w-]+$/.test(tool.name ?? ''), `the tool name "${tool.name}" does not match the pattern`);
  demand(!body.tool_choice?.function, 'unknown name "tool_choice.function"');
  return tools.map((tool) => tool.name ?? tool.type);
}

/** The neighbouring items of an answer, and the results of parallel calls, are read as one turn each. */
function turnsOf(items) {
  const turns = [];
  for (const item of items.filter((each) => isCall(each) || isResult(each) || each.content)) {
    if (isInstruction(item) || item.type === 'reasoning') continue;
    const role = isCall(item) || item.role === 'assistant' ? 'assistant' : 'user';
    const last = turns.at(-1);
    const continues = isResult(item) ? last?.toolResults.length : role === 'assistant' && last?.role === role;
    if (!continues) turns.push({ role, text: '', images: 0, toolCalls: [], toolResults: [] });
    const turn = turns.at(-1);
    turn.images += partsOf(item.content ?? item.output ?? '').filter(({ type }) => type === 'input_image').length;
    if (isResult(item)) turn.toolResults.push(textOf(item.output));
    else if (!isCall(item)) turn.text += textOf(item.content);
    else turn.toolCalls.push({ id: item.call_id, name: item.name, args: item.input ?? JSON.parse(item.arguments) });
  }
  return turns;
}

function checkModel(vendor, { reasoning, ...body }) {
  const { efforts } = checkProfile('responses', vendor, {
    model: body.model,
    params: body,
    limit: body.max_output_tokens,
    effort: reasoning?.effort,
    forcesTool: body.tool_choice === 'required' || !!body.tool_choice?.name,
    tools: (body.tools ?? []).flatMap((tool) => (tool.type === 'function' ? { ...tool, schema: tool.parameters } : [])),
    answerSchema: body.text?.format?.schema,
  });
  const asksReasoning = reasoning?.summary || body.include?.includes('reasoning.encrypted_content');
  demand(!asksReasoning || efforts?.length !== 0, 'encrypted content is not supported with this model');
}

function read({ path, body, vendor }) {
  demand(/\/responses(\?|$)/.test(path), `no method at ${path}`);
  for (const name in body) demand(BODY.includes(name), `unknown name "${name}"`);
  demand((body.max_output_tokens ?? 16) >= 16, 'max_output_tokens: expected a value >= 16');
  demand(EFFORTS.includes(body.reasoning?.effort ?? 'none'), `invalid effort "${body.reasoning?.effort}"`);
  demand(body.stream || !body.stream_options, 'stream_options needs stream');
  const format = body.text?.format;
  demand(format?.type !== 'json_schema' || (format.name && format.schema), 'a format needs a name and a schema');
  const items = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
  checkItems(items, body);
  checkModel(vendor, body);
  const instructions = items.filter(isInstruction).map(({ content }) => textOf(content));
  return {
    model: body.model,
    system: body.instructions ? [body.instructions, ...instructions] : instructions,
    turns: turnsOf(items),
    tools: toolsOf(body, items),
    stream: body.stream === true,
  };
}

const idOf = (prefix, bytes = 25) => `${prefix}_${randomBytes(bytes).toString('hex')}`;

/**
 * Beyond the common members, an answer may have `thoughts`, as Anthropic's blocks, `items` that stand before its text,
 * and the reason why it is `incomplete`. A call may have a `namespace`, and `input` in place of `args`.
 */
function reply({
  text,
  toolCalls = [],
  thoughts = [],
  items = [],
  incomplete,
  usage = { input: 1000, output: 500 },
} = {}) {
  const status = 'completed';
  const reasoning = thoughts.map(({ thinking }) => ({
    id: idOf('rs'),
    type: 'reasoning',
    summary: [{ type: 'summary_text', text: thinking }],
    encrypted_content: idOf(ENCRYPTED),
  }));
  const content = [{ type: 'output_text', text, annotations: [], logprobs: [] }];
  const message = text ? [{ id: idOf('msg'), type: 'message', role: 'assistant', status, content }] : [];
  const calls = toolCalls.map(({ id, name, namespace, args, input }) => ({
    ...(input === undefined
      ? { id: idOf('fc'), type: 'function_call', arguments: args }
      : { id: idOf('ctc'), type: 'custom_tool_call', input }),
    status,
    call_id: id ?? idOf('call', 12),
    name,
    namespace,
  }));
  return {
    id: idOf('resp'),
    object: 'response',
    created_at: 1,
    model: 'mock',
    status: incomplete ? 'incomplete' : status,
    error: null,
    incomplete_details: incomplete ? { reason: incomplete } : null,
    output: [...reasoning, ...items, ...message, ...calls],
    service_tier: 'default',
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.output,
    },
  };
}

const thirds = (text) => text.match(new RegExp(`.{1,${Math.ceil([...text].length / 3) || 1}}`, 'gsu')) ?? [];
const filled = (name, member, text, at = {}) => [
  ...thirds(text).map((delta) => [`${name}.delta`, { ...at, delta }]),
  [`${name}.done`, { ...at, [member]: text }],
];
const inPart = (frame, name, at, part) => [
  [`${frame}.added`, { ...at, part: { ...part, text: '' } }],
  ...filled(name, 'text', part.text, at),
  [`${frame}.done`, { ...at, part }],
];

/** What an item lacks when it is announced, and the events that fill it. */
function streamed(item) {
  switch (item.type) {
    case 'message':
      return [{ content: [] }, inPart('content_part', 'output_text', { content_index: 0 }, item.content[0])];
    case 'reasoning':
      return [
        { summary: [] },
        inPart('reasoning_summary_part', 'reasoning_summary_text', { summary_index: 0 }, item.summary[0]),
      ];
    case 'function_call':
      return [{ arguments: '' }, filled('function_call_arguments', 'arguments', item.arguments)];
    case 'custom_tool_call':
      return [{ input: '' }, filled('custom_tool_call_input', 'input', item.input)];
    default:
      return [{}, []];
  }
}

const frame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

function events(answer = {}) {
  const response = reply(answer);
  const begun = { response: { ...response, status: 'in_progress', output: [], usage: null } };
  const all = [
    ['created', begun],
    ['in_progress', begun],
    ...response.output.flatMap((item, output_index) => {
      const [lacking, inner] = streamed(item);
      return [
        ['output_item.added', { output_index, item: { ...item, ...lacking } }],
        ...inner.map(([type, members]) => [type, { item_id: item.id, output_index, ...members }]),
        ['output_item.done', { output_index, item }],
      ];
    }),
    [response.status, { response }],
  ];
  const frames = all.map(([type, members], sequence_number) =>
    frame({ type: `response.${type}`, sequence_number, ...members }),
  );
  // The start of a message says nothing yet, so the first frame of `content` is always content.
  const first = response.output[0]?.type === 'message' ? 4 : 2;
  const last = Math.max(first, all.findLastIndex(([type]) => type.endsWith('.delta')) + 1);
  return { opening: frames.slice(0, first), content: frames.slice(first, last), closing: frames.slice(last) };
}

export const responsesWire = {
  api: 'responses',
  read,
  reply,
  events,
  errorEvent: (message) => frame({ type: 'error', code: 'server_error', message, param: null, sequence_number: 99 }),
  errorBody: openaiWire.errorBody,
};
