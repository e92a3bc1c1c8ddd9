/** Chat Completions as a provider speaks it, written apart from the adapter. */
import { chunk, completion } from './mock-provider.ts';

const MESSAGE_MEMBERS =
  'role content name tool_calls function_call tool_call_id refusal annotations audio parsed reasoning_content';

function demand(condition, problem) {
  if (!condition) throw new Error(`an OpenAI-compatible server would refuse this request: ${problem}`);
}

const partsOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textOf = (message) =>
  partsOf(message)
    .map((part) => part.text ?? '')
    .join('');
const isInstruction = ({ role }) => role === 'system' || role === 'developer';

/** The results of parallel tool calls are read as one turn, as the other formats have them. */
function turnsOf(messages) {
  const turns = [];
  for (const message of messages) {
    const isResult = message.role === 'tool';
    if (!isResult || !turns.at(-1)?.toolResults.length) {
      turns.push({
        role: message.role === 'assistant' ? 'assistant' : 'user',
        text: isResult ? '' : textOf(message),
        images: partsOf(message).filter((part) => part.type === 'image_url').length,
        toolCalls: (message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
          id,
          name,
          args: JSON.parse(args),
        })),
        toolResults: [],
      });
    }
    if (!isResult) continue;
    const answersCall = turns.at(-2)?.toolCalls.some(({ id }) => id === message.tool_call_id);
    demand(answersCall, 'a tool message must answer a call of the turn before');
    turns.at(-1).toolResults.push(textOf(message));
  }
  return turns;
}

function read({ path, body }) {
  demand(/\/chat\/completions(\?|$)/.test(path), `no method at ${path}`);
  for (const message of body.messages) {
    for (const name in message) demand(MESSAGE_MEMBERS.split(' ').includes(name), `unknown name "${name}"`);
  }
  return {
    model: body.model,
    system: body.messages.filter(isInstruction).map(textOf),
    turns: turnsOf(body.messages.filter((message) => !isInstruction(message))),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    stream: body.stream === true,
  };
}

const USAGE = { input: 1000, output: 500 };
const usageOf = ({ input, output }) => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
});
const callOf = (name, args, index) => ({ id: `call_${index}`, type: 'function', function: { name, arguments: args } });
const finishOf = (toolCalls) => (toolCalls.length > 0 ? 'tool_calls' : 'stop');
const frame = (value) => `data: ${JSON.stringify(value)}\n\n`;

function piecesOf(text) {
  const characters = [...text];
  const size = Math.ceil(characters.length / 3);
  return [0, 1, 2].map((i) => characters.slice(i * size, (i + 1) * size).join('')).filter(Boolean);
}

function reply({ text, toolCalls = [], usage = USAGE } = {}) {
  const tool_calls = toolCalls.length > 0 ? toolCalls.map(({ name, args }, i) => callOf(name, args, i)) : undefined;
  return completion(text ?? null, { tool_calls, usage: usageOf(usage), finish_reason: finishOf(toolCalls) });
}

function events({ text = '', toolCalls = [], usage = USAGE } = {}) {
  const callPieces = toolCalls.flatMap(({ name, args }, index) => [
    { index, ...callOf(name, '', index) },
    ...piecesOf(args).map((piece) => ({ index, function: { arguments: piece } })),
  ]);
  const deltas = [
    ...piecesOf(text).map((content) => ({ content })),
    ...callPieces.map((piece) => ({ tool_calls: [piece] })),
  ];
  return {
    opening: [frame(chunk({ role: 'assistant', content: '' }))],
    content: deltas.map((delta) => frame(chunk(delta))),
    closing: [
      frame(chunk({}, finishOf(toolCalls))),
      frame({ ...chunk({}), choices: [], usage: usageOf(usage) }),
      'data: [DONE]\n\n',
    ],
  };
}

const errorBody = (status, message) => ({
  error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code: null },
});

export const openaiWire = {
  api: 'openai',
  read,
  reply,
  events,
  errorEvent: (message) => frame(errorBody(500, message)),
  errorBody,
};
