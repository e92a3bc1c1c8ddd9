/** Bounds the text that plugins and masks are given, since their work on it cannot be cut into turns from outside. */
import { Failure } from '../../base/errors.ts';
import { sizeOf } from '../../base/json/json.ts';
import { mapProse } from '../../wire/chat/prose.ts';
import type { ChatRequest } from '../../wire/chat/request.ts';

/** About two million tokens. */
export const MAX_READ_CHARS = 8 * 2 ** 20;

export function refuseLongText(chars: number): void {
  if (chars <= MAX_READ_CHARS) return;
  const message = `the request has more than the ${MAX_READ_CHARS} characters of text that a plugin may be given`;
  throw new Failure('request_too_large', message, { isFinal: true });
}

/** Images and other media do not count. */
export function refuseLongRequest({ messages, params }: ChatRequest): void {
  if (sizeOf(messages) + sizeOf(params.values()) <= MAX_READ_CHARS) return;
  let chars = 0;
  // Passing over each text keeps the JSON in it from being parsed.
  const skips = (text: string) => {
    chars += text.length;
    refuseLongText(chars);
    return true;
  };
  const visitor = { text: (text: string) => text, skips };
  for (const [name, value] of params) mapProse(value, 'format', visitor, name);
  for (const message of messages) mapProse(message, 'format', visitor);
}
