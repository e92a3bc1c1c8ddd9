/**
 * A message's content as guards read it. Lenient providers take more shapes than Chat Completions defines, so whatever
 * has a plain meaning counts. `flowir.eval.chat` is the reference.
 */

import type { Json } from '../../base/json/json.ts';
import { lowerName } from '../../base/lower-name.ts';
import type { PartType } from '../../ir/routing-nodes.ts';
import { carriedBy } from './converted-message.ts';

/** A string or an object stands for a list of one. */
export function itemsOf(content: Json | undefined): Json[] {
  if (content?.type === 'array') return content.items();
  return content?.orAbsent() ? [content] : [];
}

export const contentItems = (message: Json) => itemsOf(message.get('content'));

const isText = (value: Json | undefined): value is Json => value?.type === 'string' && value.size > 2;

/** The strings that a part says, whatever its type, without the empty ones. */
export function partTexts(part: Json): Json[] {
  return (part.type === 'string' ? [part] : [part.get('text'), part.get('refusal')]).filter(isText);
}

export function joinedText(parts: readonly Json[]): string {
  let joined = '';
  for (const part of parts) for (const text of partTexts(part)) joined += `${joined && '\n'}${text.string()}`;
  return joined;
}

function byName(lists: Record<string, string>): Map<string | undefined, PartType> {
  return new Map(
    Object.entries(lists).flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind as PartType])),
  );
}

/** A part holds a medium when its type, or one of its members, has such a name. */
const MEDIA = byName({
  image: 'image image_url input_image',
  audio: 'audio audio_url input_audio',
  video: 'video video_url input_video',
  file: 'file input_file document document_url',
});
const EXTENSIONS = byName({
  image: 'gif heic jpeg jpg png webp',
  audio: 'mp3 wav',
  video: 'mp4',
  file: 'csv html md pdf txt',
});
const MEDIA_TYPES = byName({ image: 'image/', audio: 'audio/', video: 'video/', file: 'text/ application/pdf' });
const LOCATIONS = ['url', 'data', 'file_data'];
const LINK = /^(https?|gs|s3|file):/i;

interface Medium {
  kind: PartType;
  /** Links, data URLs or bare base64. */
  sources: string[];
  filename: string | undefined;
}

function mediaOf(part: Json): Medium[] {
  const members = part.members();
  const type = members.get('type')?.string();
  const media: Medium[] = [];
  for (const [name, kind] of MEDIA) {
    const given = members.get(name as string)?.orAbsent();
    if (!given && name !== type) continue;
    const body = given ?? members.get('source')?.orAbsent() ?? part;
    const inner = body.members();
    const sources = [body, ...LOCATIONS.map((key) => inner.get(key))].flatMap((value) => value?.string() ?? []);
    media.push({ kind, sources, filename: inner.get('filename')?.string() });
  }
  return media;
}

/** An adapter goes by the media type, or else by the extension, so these count beside the part's own kind. */
function kindsOf({ kind, sources: [source = ''], filename }: Medium): PartType[] {
  const stated = MEDIA_TYPES.get(/^data:(application\/pdf|[a-z]+\/)/.exec(source.slice(0, 20).toLowerCase())?.[1]);
  if (stated) return kind === 'file' ? [stated] : [kind, stated];
  const name = filename ?? (LINK.test(source) ? (source.split(/[?#]/, 1)[0] as string) : '');
  return [kind, EXTENSIONS.get(lowerName(name.slice(name.lastIndexOf('.') + 1))) ?? kind];
}

export function partTypes(message: Json): PartType[] {
  const types: PartType[] = carriedBy(message).documentBytes === undefined ? [] : ['file'];
  for (const part of contentItems(message)) {
    if (partTexts(part).length > 0) types.push('text');
    if (part.type === 'object') types.push(...mediaOf(part).flatMap(kindsOf));
  }
  return types;
}

/** The decoded size of a message's inline data. */
export function inlineBytes(message: Json): number {
  let total = carriedBy(message).documentBytes ?? 0;
  for (const { sources } of contentItems(message).flatMap(mediaOf))
    for (const source of sources) total += sizeOf(source);
  return total;
}

function sizeOf(source: string): number {
  if (LINK.test(source)) return 0;
  const head = /^data:[^,]*,/i.exec(source)?.[0];
  const payload = source.slice(head?.length ?? 0);
  if (head !== undefined && !/;base64,$/i.test(head)) return Buffer.byteLength(payload);
  return Math.floor((Buffer.byteLength(payload.replace(/[= \t\f\r\n]+/g, '')) * 3) / 4);
}
