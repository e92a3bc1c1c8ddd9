/**
 * The vendors' SDKs behind one interface. `ask(turns, options)` gives the text, tool calls and usage that the SDK
 * assembled, with `turns`: the conversation so far, in the SDK's own form. `results` are the turns that answer the calls.
 */
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';

export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const PIXEL_URL = `data:image/png;base64,${PIXEL}`;
const CITY = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };

const openai = (url, apiKey) => new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 });

const chat = {
  name: 'Chat Completions',
  question: (text) => ({ role: 'user', content: text }),
  picture: (text) => ({
    role: 'user',
    content: [
      { type: 'text', text },
      { type: 'image_url', image_url: { url: PIXEL_URL } },
    ],
  }),
  results: (calls) => calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result })),
  async ask(turns, { url, key, model, system, tool, stream, extra }) {
    const { completions } = openai(url, key).chat;
    const messages = [...(system ? [{ role: 'system', content: system }] : []), ...turns];
    const tools = tool && [{ type: 'function', function: { name: tool, parameters: CITY } }];
    const request = { model, messages, tools, ...extra };
    const { choices, usage, x_router } = await (stream
      ? completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion()
      : completions.create(request));
    const { message } = choices[0];
    return {
      text: message.content ?? '',
      calls: (message.tool_calls ?? []).map(({ id, function: f }) => ({
        id,
        name: f.name,
        args: JSON.parse(f.arguments),
      })),
      tokens: [usage.prompt_tokens, usage.completion_tokens],
      end: choices[0].finish_reason,
      xRouter: x_router,
      turns: [...turns, message],
    };
  },
  ends: { text: 'stop', tools: 'tool_calls' },
};

const responses = {
  name: 'Responses',
  question: chat.question,
  picture: (text) => ({
    role: 'user',
    content: [
      { type: 'input_text', text },
      { type: 'input_image', image_url: PIXEL_URL, detail: 'auto' },
    ],
  }),
  results: (calls) => calls.map(({ id, result }) => ({ type: 'function_call_output', call_id: id, output: result })),
  async ask(turns, { url, key, model, system, tool, stream, extra }) {
    const client = openai(url, key).responses;
    const tools = tool && [{ type: 'function', name: tool, parameters: CITY }];
    const request = { model, instructions: system, input: turns, tools, ...extra };
    const response = await (stream ? client.stream(request).finalResponse() : client.create(request));
    const { output, usage } = response;
    return {
      text: response.output_text,
      calls: output
        .filter(({ type }) => type === 'function_call')
        .map((call) => ({ id: call.call_id, name: call.name, args: JSON.parse(call.arguments) })),
      tokens: [usage.input_tokens, usage.output_tokens],
      end: response.status,
      xRouter: response.x_router,
      turns: [...turns, ...output],
    };
  },
  ends: { text: 'completed', tools: 'completed' },
};

const messages = {
  name: 'Messages',
  question: chat.question,
  picture: (text) => ({
    role: 'user',
    content: [
      { type: 'text', text },
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } },
    ],
  }),
  results: (calls) => [
    {
      role: 'user',
      content: calls.map(({ id, result }) => ({ type: 'tool_result', tool_use_id: id, content: result })),
    },
  ],
  async ask(turns, { url, key, model, system, tool, stream, extra }) {
    const client = new Anthropic({ baseURL: url, apiKey: key, authToken: null, maxRetries: 0 }).messages;
    const tools = tool && [{ name: tool, input_schema: CITY }];
    const request = { model, max_tokens: 1024, system, messages: turns, tools, ...extra };
    let streamedRouter: unknown;
    const note = (event) => {
      streamedRouter = event.x_router ?? streamedRouter;
    };
    const message = await (stream
      ? client.stream(request).on('streamEvent', note).finalMessage()
      : client.create(request));
    const { content, usage } = message;
    return {
      text: content.map((block) => block.text ?? '').join(''),
      calls: content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, input }) => ({ id, name, args: input })),
      tokens: [usage.input_tokens, usage.output_tokens],
      end: message.stop_reason,
      xRouter: streamedRouter ?? message.x_router,
      turns: [...turns, { role: 'assistant', content }],
    };
  },
  ends: { text: 'end_turn', tools: 'tool_use' },
};

const gemini = {
  name: 'Gemini',
  /** The SDK keeps only the members that it knows. */
  hidesXRouter: true,
  question: (text) => ({ role: 'user', parts: [{ text }] }),
  picture: (text) => ({ role: 'user', parts: [{ text }, { inlineData: { mimeType: 'image/png', data: PIXEL } }] }),
  results: (calls) => [
    {
      role: 'user',
      parts: calls.map(({ id, name, result }) => ({ functionResponse: { id, name, response: { output: result } } })),
    },
  ],
  async ask(turns, { url, key, model, system, tool, stream, extra }) {
    const client = new GoogleGenAI({ apiKey: key, vertexai: false, httpOptions: { baseUrl: url, extraBody: extra } });
    const tools = tool && [{ functionDeclarations: [{ name: tool, parametersJsonSchema: CITY }] }];
    const session = client.chats.create({
      model,
      history: turns.slice(0, -1),
      config: { systemInstruction: system, tools },
    });
    const question = { message: turns.at(-1).parts };
    const replies = [];
    if (stream) for await (const reply of await session.sendMessageStream(question)) replies.push(reply);
    else replies.push(await session.sendMessage(question));
    // The curated history, which the next request would carry, leaves out an answer that the SDK finds invalid.
    const history = session.getHistory(true);
    const parts = history.slice(turns.length).flatMap((turn) => turn.parts);
    const { usageMetadata, candidates } = replies.at(-1);
    return {
      text: parts.map((part) => part.text ?? '').join(''),
      calls: parts.flatMap((part) => part.functionCall ?? []),
      tokens: [usageMetadata.promptTokenCount, usageMetadata.candidatesTokenCount],
      end: candidates[0].finishReason,
      turns: history,
    };
  },
  ends: { text: 'STOP', tools: 'STOP' },
};

export const CLIENTS = [chat, responses, messages, gemini];
