import type { ContentBlock } from '@aws-sdk/client-bedrock-runtime';
import { lowerName } from '../../base/lower-name.ts';
import type { MediaPart } from '../chat/parts.ts';
import { cannotCarry } from '../provider/convert-request.ts';
import type { Family } from './families.ts';
import { API, type Wire } from './format-types.ts';

const FORMATS = {
  image: 'gif jpeg png webp'.split(' '),
  document: 'csv doc docx html md pdf txt xls xlsx'.split(' '),
  video: 'flv mkv mov mp4 mpeg mpg three_gp webm wmv'.split(' '),
  audio: 'aac flac m4a mka mkv mp3 mp4 mpeg mpga ogg opus pcm wav webm x-aac'.split(' '),
};
type Kind = keyof typeof FORMATS;

/** The subtypes and file endings that Converse knows by another name. */
const ALIASES = new Map(
  Object.entries({
    jpg: 'jpeg',
    plain: 'txt',
    json: 'txt',
    markdown: 'md',
    htm: 'html',
    msword: 'doc',
    'vnd.ms-excel': 'xls',
    'vnd.openxmlformats-officedocument.wordprocessingml.document': 'docx',
    'vnd.openxmlformats-officedocument.spreadsheetml.sheet': 'xlsx',
    quicktime: 'mov',
    'x-matroska': 'mkv',
    'x-flv': 'flv',
    'x-ms-wmv': 'wmv',
    'x-wav': 'wav',
    '3gp': 'three_gp',
    '3gpp': 'three_gp',
  }),
);
const PDF_IN_BASE64 = 'JVBERi';

function formatOf({ type, mediaType, filename, data }: MediaPart, uri: string | undefined): [Kind, string] | undefined {
  const [group = '', subtype] = lowerName(mediaType)?.split('/', 2) ?? [];
  const ending = (name: string | undefined) => lowerName(name?.slice(name.lastIndexOf('.') + 1));
  const names = [
    subtype,
    group === 'text' && 'txt',
    data?.startsWith(PDF_IN_BASE64) && 'pdf',
    ending(filename),
    ending(uri),
  ];
  const kinds = (Object.keys(FORMATS) as Kind[]).sort(
    (a, b) => Number(b === type || b === group) - Number(a === type || a === group),
  );
  for (const name of names) {
    const format = name && (ALIASES.get(name) ?? name);
    const kind = format && kinds.find((each) => FORMATS[each].includes(format));
    if (kind) return [kind, format];
  }
  return undefined;
}

/** Turns one conversation's media into blocks. Its documents need names that differ, of a few kinds of character. */
export class Media {
  private readonly family: Family;
  private documents = 0;

  constructor(family: Family) {
    this.family = family;
  }

  block(part: MediaPart, place: string): Wire<ContentBlock> {
    const uri = [part.url, part.data, part.fileId].find((text) => text?.startsWith('s3://'));
    if (!uri && part.data === undefined) throw cannotCarry(API, place, `${place}, which is neither inline nor in S3`);
    const [kind, format] = formatOf(part, uri) ?? [];
    if (!kind) throw cannotCarry(API, place, `${place}, whose media type is ${part.mediaType || 'not given'}`);
    if (uri && kind === 'image' && this.family.isClaude)
      throw cannotCarry(API, place, `${place}, an image in S3, for Claude`);
    const source = uri ? { s3Location: { uri } } : { bytes: part.data };
    const name = kind === 'document' ? this.nextName(part.filename) : undefined;
    return { [kind]: { format, name, source } } as unknown as Wire<ContentBlock>;
  }

  private nextName(filename = ''): string {
    const words = filename
      .slice(0, 100)
      .replace(/[^A-Za-z0-9-]+/g, ' ')
      .trim();
    return `Document ${++this.documents}${words && ` (${words})`}`;
  }
}
