/** A message's content as Gemini's parts. */

import type { Part } from '@google/genai';
import type { Json } from '../../../base/json/json.ts';
import { lowerName } from '../../../base/lower-name.ts';
import { type MediaPart, partsOf } from '../../chat/parts.ts';
import { cannotCarry } from '../../provider/convert-request.ts';
import { API, type Members } from '../format-types.ts';

export type WirePart = Members<Part>;

const TYPE_OF_EXTENSION = new Map([
  ['csv', 'text/csv'],
  ['heic', 'image/heic'],
  ['html', 'text/html'],
  ['jpeg', 'image/jpeg'],
  ['jpg', 'image/jpeg'],
  ['md', 'text/markdown'],
  ['mp3', 'audio/mp3'],
  ['mp4', 'video/mp4'],
  ['pdf', 'application/pdf'],
  ['png', 'image/png'],
  ['txt', 'text/plain'],
  ['wav', 'audio/wav'],
  ['webp', 'image/webp'],
]);

/** Empty text is left out, since Gemini refuses it. */
export function contentParts(message: Json, place: string): WirePart[] {
  const parts = partsOf(message).map((part, index): WirePart | undefined => {
    if (part.type === 'text') return part.text.is('') ? undefined : { text: part.text };
    const at = `${place}/content/${index}`;
    if (part.type === 'other') throw cannotCarry(API, at, `${at}, a part of type ${JSON.stringify(part.name)}`);
    return mediaPart(part, at);
  });
  return parts.filter((part) => part !== undefined);
}

function mediaPart({ mediaType, data, url, filename }: MediaPart, place: string): WirePart {
  const name = filename ?? url?.split(/[?#]/, 1)[0] ?? '';
  const mimeType = mediaType || TYPE_OF_EXTENSION.get(lowerName(name.slice(name.lastIndexOf('.') + 1)));
  if (url !== undefined) return { fileData: { mimeType, fileUri: url } };
  if (data === undefined) throw cannotCarry(API, place, `${place}, which has neither data nor a URL`);
  if (!mimeType) throw cannotCarry(API, place, `${place}, whose media type is not given`);
  return { inlineData: { mimeType, data } };
}
