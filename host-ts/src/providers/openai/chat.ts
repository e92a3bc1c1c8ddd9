import type { ChatReply, Chunk, Completion } from '../../chat/reply.ts';
import { type ChatRequest, param } from '../../chat/request.ts';
import type { Json } from '../../json/json.ts';
import { failureOfError } from '../failures.ts';
import type { StreamDecoder, Target, WireRequest } from '../types.ts';

export function request(chat: ChatRequest, { model, maxTokensParam }: Target, stream: boolean): WireRequest {
  const body = new Map<string, unknown>().set('model', model).set('messages', chat.messages);
  for (const [name, value] of chat.params) body.set(name, value);
  if (maxTokensParam) {
    const limit = param(chat, 'max_completion_tokens') ?? param(chat, 'max_tokens');
    body.delete('max_tokens');
    body.delete('max_completion_tokens');
    body.set(maxTokensParam, limit);
  }
  if (stream) {
    // Usage is always asked for, since the cost depends on it.
    const options = new Map<string, unknown>(param(chat, 'stream_options')?.members()).set('include_usage', true);
    body.set('stream', true).set('stream_options', options);
  } else {
    body.delete('stream_options');
  }
  return { path: '/chat/completions', body };
}

export function reply(json: Json): ChatReply {
  return { json, completion: json.decode() as Completion };
}

class Decoder implements StreamDecoder {
  ended = false;

  decode(data: string, event: string | undefined): Chunk[] {
    if (data === '[DONE]') {
      this.ended = true;
      return [];
    }
    const completion = JSON.parse(data) as Completion;
    const error = completion.error ?? completion.choices?.[0]?.error ?? (event === 'error' ? completion : undefined);
    if (error) throw failureOfError(error);
    // An event may span several data lines, and between JSON tokens a line break is only white space.
    return [{ text: data.includes('\n') ? data.replaceAll('\n', ' ') : data, completion }];
  }
}

export function decoder(): StreamDecoder {
  return new Decoder();
}
