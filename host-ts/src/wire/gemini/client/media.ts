import type { Json } from '../../../base/json/json.ts';
import { lowerName } from '../../../base/lower-name.ts';
import type { LenientFields } from './lenient-fields.ts';

const MAX_MEDIA_TYPE_BYTES = 1024;

export const PART_HINTS = ['thoughtSignature', 'mediaResolution', 'partMetadata'];

/** Code, its output and kinds that we do not know, among what is left of a part. They are still shown to guards. */
export function unknownKinds({ members }: LenientFields): Json[] {
  const values: Json[] = [];
  for (const [name, value] of members) {
    if (value.type === 'object' && name !== 'videoMetadata' && !PART_HINTS.includes(name)) values.push(value);
  }
  return values;
}

/** The text of a function's response that holds nothing else. */
export function plainOutput(response: Json | undefined): Json | undefined {
  const output = response?.members().size === 1 ? response.get('output') : undefined;
  return output?.type === 'string' ? output : undefined;
}

/** A part's `inlineData` and `fileData` as content parts. What cannot be carried is added to `lost`. */
export function takeMedia(part: LenientFields, lost: string[]): object[] {
  const media: object[] = [];
  const inline = part.takeObjectIfGiven('inlineData');
  if (inline) {
    const stated = inline.takeRequired('mimeType', 'string');
    if (stated.size > MAX_MEDIA_TYPE_BYTES) throw inline.fault('mimeType', 'is too long for a media type');
    const mediaType = lowerName(stated.string() as string);
    // Gemini also takes the URL-safe alphabet, and its Python SDK writes it.
    const data = (inline.takeRequired('data', 'string').string() as string).replaceAll('-', '+').replaceAll('_', '/');
    const format = /^audio\/(?:x-)?(.*)/.exec(mediaType)?.[1]?.replace(/^mpeg$/, 'mp3');
    media.push(
      format
        ? { type: 'input_audio', input_audio: { data, format } }
        : located(mediaType, `data:${mediaType};base64,${data}`, inline.takeString('displayName')),
    );
    lost.push(...inline.beyond(['displayName']));
  }
  const file = part.takeObjectIfGiven('fileData');
  if (file) {
    const url = file.takeRequired('fileUri', 'string').string() as string;
    media.push(located(lowerName(file.takeString('mimeType')) ?? '', url, file.takeString('displayName')));
    if (!/^https?:\/\/(?!generativelanguage\.googleapis\.com\/)/i.test(url)) lost.push(file.at('fileUri'));
    lost.push(...file.beyond());
  }
  return media;
}

function located(mediaType: string, url: string, name: string | undefined): object {
  if (mediaType.startsWith('image/')) return { type: 'image_url', image_url: { url } };
  if (mediaType.startsWith('audio/')) return { type: 'audio_url', audio_url: { url } };
  if (mediaType.startsWith('video/')) return { type: 'video_url', video_url: { url } };
  // OpenAI refuses a file without a name.
  const filename = name ?? (mediaType === 'application/pdf' ? 'document.pdf' : 'document');
  return { type: 'file', file: { filename, file_data: url } };
}
