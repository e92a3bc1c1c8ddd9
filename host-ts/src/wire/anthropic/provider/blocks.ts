/** A message's content as Anthropic's blocks. */

import type { DocumentBlockParam, ImageBlockParam, TextBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { Json } from '../../../base/json/json.ts';
import { lowerName } from '../../../base/lower-name.ts';
import { type MediaPart, partsOf } from '../../chat/parts.ts';
import { textOfFile } from '../../chat/text-file.ts';
import { cannotCarry } from '../../provider/convert-request.ts';
import { API, type Members } from '../format-types.ts';

export type ContentBlock = Members<TextBlockParam | ImageBlockParam | DocumentBlockParam>;

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'] as const;
const PDF_IN_BASE64 = 'JVBERi';

export function cacheControlOn(holder: Json): Json | undefined {
  return holder.get('cache_control')?.orAbsent();
}

/** Blank text is left out, since the API refuses it. */
export function contentBlocks(message: Json, place: string): ContentBlock[] {
  const blocks = partsOf(message).map((part, index): ContentBlock | undefined => {
    const cache_control = cacheControlOn(part.source);
    if (part.type === 'text') return isBlank(part.text) ? undefined : { type: 'text', text: part.text, cache_control };
    const at = `${place}/content/${index}`;
    if (part.type === 'image' || part.type === 'file') return { ...mediaBlock(part, at), cache_control };
    const name = part.type === 'other' ? part.name : part.type;
    throw cannotCarry(API, at, `${at}, a part of type ${JSON.stringify(name)}`);
  });
  return blocks.filter((block) => block !== undefined);
}

export function isBlank(text: Json): boolean {
  // Most text shows at its first character that it is not blank, and need not be decoded.
  const first = String.fromCharCode(text.bytes[text.start + 1] as number);
  return !/\w/.test(first) && !text.string()?.trim();
}

function mediaBlock({ type, mediaType, data, url, filename: title }: MediaPart, place: string): ContentBlock {
  if (url !== undefined) {
    const source = { type: 'url', url } as const;
    return type === 'image' ? { type, source } : { type: 'document', source, title };
  }
  // A file ID is one provider's name for an upload, and means nothing to another.
  if (data === undefined) throw cannotCarry(API, place, `${place}, which has neither data nor a URL`);
  const given = lowerName(mediaType)?.replace('image/jpg', 'image/jpeg');
  const media_type = IMAGE_TYPES.find((known) => known === given);
  if (media_type) return { type: 'image', source: { type: 'base64', media_type, data } };
  if (given === 'application/pdf' || data.startsWith(PDF_IN_BASE64)) {
    return { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data }, title };
  }
  if (given ? /^text\/|^application\/json$/.test(given) : /\.(txt|md|csv|json)$/i.test(title ?? '')) {
    const text = textOfFile(Buffer.from(data, 'base64')).replace(/^\uFEFF/, '');
    return { type: 'document', source: { type: 'text', media_type: 'text/plain', data: text }, title };
  }
  throw cannotCarry(API, place, `${place}, whose media type is ${given || 'not given'}`);
}
