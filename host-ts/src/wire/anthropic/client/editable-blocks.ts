/** A message's blocks, read again for a plugin's edit. Only then is it worth knowing where each text came from. */

import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { carriedBy } from '../../chat/converted-message.ts';
import type { BlockFormat, OwnMessage, Source } from '../../chat/own-blocks.ts';
import { hasRole, isInstruction } from '../../chat/request.ts';
import { Fields } from '../../client/fields.ts';
import { carriedPart } from '../../provider/convert-request.ts';
import { isBillingHeader } from '../own-turns.ts';
import { contentBlocks } from '../provider/blocks.ts';
import { isThought } from '../provider/thinking-blocks.ts';
import { CALL_MEMBERS, Content, listedBlocks, NOT_PROSE, TOOL_FAILED } from './content.ts';

/** Each level of a block is read once more than the one above it. */
const MAX_PROSE_DEPTH = 8;

const convert = (part: Json) => carriedPart(part, contentBlocks);

export const ANTHROPIC_BLOCKS: BlockFormat = {
  textType: 'text',
  read: (message, blocks) => (blocks.length > 0 ? ownMessage(message, blocks) : undefined),
  write(message, [result], edited) {
    if (!result || !hasRole(message, 'tool')) return edited;
    return [toJson(new Map<string, unknown>(result.members()).set('content', edited.length > 0 ? edited : undefined))];
  },
};

function ownMessage(message: Json, blocks: readonly Json[]): OwnMessage {
  if (hasRole(message, 'tool')) return { sources: resultSources(blocks[0] as Json), separator: '\n', convert };
  const isAnswer = hasRole(message, 'assistant');
  const hasHeader = isInstruction(message) && !carriedBy(message).own?.turn && isBillingHeader(blocks[0] as Json);
  const sources = blocks.map((block, at): Source => {
    if (hasHeader && at === 0) return { block, pieces: [], isPlain: false, isLossy: false };
    return (isAnswer && unspoken(block)) || sourceOf(block);
  });
  return { sources, separator: isInstruction(message) ? '\n\n' : '', convert };
}

/** A result's media are shown in another message. */
function resultSources(result: Json): Source[] {
  const sources = listedBlocks(result.get('content')).map((block) => {
    const source = sourceOf(block);
    const pieces = source.pieces.filter(({ part }) => part.get('text'));
    return { ...source, pieces, isShownInPart: pieces.length < source.pieces.length };
  });
  if (!result.get('is_error')?.boolean()) return sources;
  const pieces = [{ part: toJson({ type: 'text', text: TOOL_FAILED }), spans: [] }];
  return [{ block: undefined, pieces, isPlain: true, isLossy: false }, ...sources];
}

/** Thinking and tool calls, which are no part of the content. */
function unspoken(block: Json): Source | undefined {
  const type = block.get('type')?.string();
  if (isThought({ type })) return { block, pieces: [], isPlain: false, isLossy: false };
  if (type !== 'tool_use') return undefined;
  const isLossy = new Fields(block, '').beyond(CALL_MEMBERS).length > 0;
  return { block, pieces: [], isPlain: false, isLossy, args: block.get('input') };
}

function sourceOf(block: Json): Source {
  const content = new Content();
  content.add(new Fields(block, ''));
  const pieces = content.parts.map((part) => ({
    part: toJson(part),
    spans: part.type === 'text' ? spansOf(part.text, block) : [],
  }));
  return { block, pieces, isPlain: !!block.get('type')?.is('text'), isLossy: content.lost !== undefined };
}

/** A text is a span of its block, or else the prose of a block that we cannot convert. */
function spansOf(text: Json, block: Json): Json[] {
  if (text.bytes === block.bytes) return [text];
  const spans: Json[] = [];
  let level = [block];
  for (let depth = 0; depth < MAX_PROSE_DEPTH; depth++) {
    level = level.flatMap((value) => {
      if (value.type === 'array') return value.items();
      if (value.get('type')?.is('base64')) return [];
      return [...value.members()].flatMap(([name, inner]) => (NOT_PROSE.test(name) ? [] : inner));
    });
    for (const value of level) if (value.type === 'string') spans.push(value);
  }
  return spans.map((span) => span.string()).join('\n') === text.string() ? spans : [];
}
