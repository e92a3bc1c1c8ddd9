/** A message's parts, read again for a plugin's edit. Only then is it worth knowing where each text came from. */

import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import type { BlockFormat, OwnMessage, Piece, Source } from '../../chat/own-blocks.ts';
import { hasRole } from '../../chat/request.ts';
import { carriedPart } from '../../provider/convert-request.ts';
import { contentParts } from '../provider/parts.ts';
import { LenientFields } from './lenient-fields.ts';
import { PART_HINTS, plainOutput, takeMedia, unknownKinds } from './media.ts';

const convert = (part: Json) => carriedPart(part, contentParts);
/** A result is one part, with no room for another. */
const convertNone = () => undefined;

export const GEMINI_PARTS: BlockFormat = {
  read: ownMessage,
  // With no part left, the usual conversion knows what to leave out.
  write: (_message, _parts, edited) => (edited.length > 0 ? edited : undefined),
};

function ownMessage(message: Json, parts: readonly Json[]): OwnMessage {
  if (hasRole(message, 'tool')) return { sources: parts.map(resultSource), separator: '', convert: convertNone };
  const isAnswer = hasRole(message, 'assistant');
  return { sources: parts.map((part) => sourceOf(part, isAnswer)), separator: '', convert };
}

function textPiece(span: Json): Piece {
  return { part: toJson({ type: 'text', text: span.type === 'string' ? span : span.text() }), spans: [span] };
}

function resultSource(block: Json): Source {
  const value = new LenientFields(block, '').takeObject('functionResponse').take('response');
  return { block, pieces: value ? [textPiece(plainOutput(value) ?? value)] : [], isPlain: false, isLossy: false };
}

function sourceOf(block: Json, isAnswer: boolean): Source {
  const part = new LenientFields(block, '');
  const lost: string[] = [];
  const isThought = part.take('thought')?.boolean() && isAnswer;
  const text = part.take('text');
  const said = text && !isThought && !text.is('') ? [textPiece(text)] : [];
  const media = takeMedia(part, lost).map((medium) => ({ part: toJson(medium), spans: [] }));
  const call = isAnswer ? part.takeObjectIfGiven('functionCall') : undefined;
  const args = call && (call.take('args') ?? null);
  lost.push(...part.beyond(PART_HINTS), ...(call?.beyond(['id', 'name']) ?? []));
  const pieces = [...said, ...media, ...unknownKinds(part).map(textPiece)];
  return { block, pieces, isPlain: said.length === pieces.length && !call, isLossy: lost.length > 0, args };
}
