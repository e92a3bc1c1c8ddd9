/** What `inspect`, `excerpt`, `rewrite` and `respond` nodes make of a request. */

import { nodeFailed } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import type { RequestFact } from '../../ir/routing-nodes.ts';
import { isSwitchedOn } from '../../wire/chat/asked-for.ts';
import { asRewording, editsOf, withText } from '../../wire/chat/change-message.ts';
import { contentItems, partTypes } from '../../wire/chat/content.ts';
import { textTokens } from '../../wire/chat/estimate-tokens.ts';
import {
  type ChatRequest,
  isInstruction,
  isUsersOwn,
  lastUserText,
  leadingInstructions,
  messageText,
  param,
} from '../../wire/chat/request.ts';
import type { Facts } from '../routing-effects.ts';
import { MAX_PROMPT_BYTES } from './prompt.ts';

export function inspect(fact: RequestFact, request: ChatRequest, facts: Facts): boolean | number {
  const { messages } = request;
  switch (fact) {
    case 'has_vision':
      return messages.some((message) => partTypes(message).includes('image'));
    case 'has_reasoning': {
      const effort = param(request, 'reasoning_effort')?.string() ?? 'none';
      const { params, native } = request;
      return (
        effort !== 'none' ||
        isSwitchedOn(params.get('reasoning')) ||
        isSwitchedOn(params.get('thinking')) ||
        [params, params.get('chat_template_kwargs')].some((holder) => holder?.get('enable_thinking')?.boolean()) ||
        !!native?.thinks
      );
    }
    case 'has_tools':
      return isFilled(request.params.get('tools')) || isFilled(request.params.get('functions'));
    case 'is_streaming':
      return facts.stream ?? false;
    case 'message_count':
      return messages.length;
    case 'input_tokens':
      return textTokens(request);
    case 'max_tokens':
      return param(request, 'max_completion_tokens')?.number() ?? param(request, 'max_tokens')?.number() ?? 0;
  }
}

const isFilled = (list: Json | undefined) => list?.type === 'array' && !list.isEmpty;

/** The last `maxChars` code points. */
export function excerpt({ messages }: ChatRequest, maxChars: number, withHistory: boolean | undefined): string {
  // A code point takes at most two units.
  const enough = 2 * maxChars;
  let text = withHistory ? '' : (lastUserText(messages) ?? '');
  for (let at = messages.length - 1; withHistory && at >= 0 && text.length < enough; at--) {
    const message = messages[at] as Json;
    const said = messageText(message);
    if (said) text = `${message.get('role')?.string() ?? ''}: ${said}${text && '\n'}${text}`;
  }
  return text.length <= maxChars ? text : [...text.slice(-enough)].slice(-maxChars).join('');
}

/** Replaces each of `values`' keys in one pass, so that the caller's text is never read as a template. */
export function fill(template: string, placeholders: RegExp, values: Readonly<Record<string, () => string>>): string {
  const known = new Map<string, [text: string, bytes: number]>();
  let size = 0;
  const pieces = template.split(placeholders).map((piece, at) => {
    const read = at % 2 ? values[piece] : undefined;
    if (read && !known.has(piece)) {
      const text = read();
      known.set(piece, [text, Buffer.byteLength(text)]);
    }
    const [text, bytes] = (read && known.get(piece)) || [piece, Buffer.byteLength(piece)];
    size += bytes;
    return text;
  });
  if (size > MAX_PROMPT_BYTES) throw nodeFailed(`the text would be larger than ${MAX_PROMPT_BYTES} bytes`);
  return pieces.join('');
}

export function withSystemPrompt(messages: readonly Json[], system: Json, append: boolean | undefined): Json[] {
  if (!append) return [system, ...messages.filter((message) => !isInstruction(message))];
  return messages.toSpliced(leadingInstructions(messages), 0, system);
}

/** Strings are joined. Once any message has parts, all become parts, which may hold cache marks. */
export function withOneSystemMessage({ messages, native }: ChatRequest, added: Json): Json[] {
  const instructions = messages.filter(isInstruction);
  const items = [...instructions, added].flatMap(contentItems).filter((item) => !item.is(''));
  const content = items.every((item) => item.type === 'string')
    ? items.map((item) => item.string()).join('\n\n')
    : items.map((item) => (item.type === 'string' ? { type: 'text', text: item } : item));
  const merged = editsOf(native)(toJson({ role: 'system', content }), instructions[0]);
  return [merged, ...messages.filter((message) => !isInstruction(message))];
}

/** Also gives the new text of the last user message, where that is at hand. */
export function withPromptTemplate(
  messages: readonly Json[],
  template: string,
): { messages: readonly Json[]; text?: string } {
  const at = messages.findLastIndex(isUsersOwn);
  const message = messages[at];
  if (!message || template === '{{prompt}}') return { messages };
  const rewrite = (prompt: string) => fill(template, /(\{\{prompt\}\})/, { '{{prompt}}': () => prompt });
  const type = message.get('content')?.type;
  const hasParts = type === 'array' || type === 'object';
  const rewritten = hasParts ? withText(contentItems(message), rewrite, 'text') : rewrite(messageText(message));
  const reworded = toJson(new Map<string, unknown>(message.members()).set('content', rewritten));
  const text = typeof rewritten === 'string' ? rewritten : undefined;
  return { messages: messages.with(at, asRewording(message, reworded, rewrite)), text };
}
