/** Anthropic's content blocks as the parts of a message. */
import { appended } from '../../../base/appended.ts';
import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { Fields, fieldsOfEach } from '../../client/fields.ts';
import { beyond, known } from './left-out.ts';
import { toolChangeIn } from './tool-changes.ts';

const TEXT_MEMBERS = known('text', 'citations');
export const CALL_MEMBERS = known('id', 'name', 'input', 'caller');
export const TOOL_FAILED = 'The tool failed.';
export const NOT_PROSE = /^(type|id|tool_use_id|cache_control|signature|encrypted_\w+)$/;

/** A string stands for one text block. */
export const listedBlocks = (content: Json | undefined): Json[] =>
  content?.type === 'string' ? [toJson({ type: 'text', text: content })] : (content?.items() ?? []);

/** The blocks in a member of `holder`. */
export function blocksOf(holder: Fields, name: string, content = holder.get(name)): Fields[] {
  if (content?.type === 'string') return listedBlocks(content).map((block) => new Fields(block, holder, name));
  if (content && content.type !== 'array') throw holder.fault(name, 'must be a string or a list of blocks');
  return fieldsOfEach(content, holder, name);
}

type Part = { type: 'text'; text: Json } | { type: 'image_url'; image_url: object } | { type: 'file'; file: object };

const NO_PARTS: readonly Part[] = [];
const isMedium = (part: Part) => part.type !== 'text';

/** The strings and the inline data in a value that we cannot convert, so that guards read them too. */
function readUnknown(source: Json): { prose: string; media: Part[] } {
  const texts: string[] = [];
  const media: Part[] = [];
  const values = [source.decode()];
  for (const value of values) {
    if (typeof value === 'string') texts.push(value);
    if (typeof value !== 'object' || value === null) continue;
    const { type, media_type, data } = value as Record<string, unknown>;
    if (type !== 'base64') {
      for (const [name, inner] of Object.entries(value)) if (!NOT_PROSE.test(name)) values.push(inner);
    } else if (typeof media_type === 'string' && typeof data === 'string') {
      media.push({ type: 'file', file: { file_data: `data:${media_type};base64,${data}` } });
    }
  }
  return { prose: texts.join('\n'), media };
}

/** Gathers the parts of one message, and notes what they leave out. */
export class Content {
  private gathered: Part[] | undefined;
  /** The place of the first thing that is left out. One is enough to refuse a request. */
  lost: string | undefined;
  /** The size of the documents that became text parts, if there are any. */
  documentBytes: number | undefined;

  get parts(): readonly Part[] {
    return this.gathered ?? NO_PARTS;
  }

  get texts(): Json[] {
    return this.parts.filter((part) => part.type === 'text').map(({ text }) => text);
  }

  get media(): Part[] {
    return this.parts.filter(isMedium);
  }

  /** One string where that is enough, since many servers take nothing else outside user messages. */
  value(separator?: string): Json | string | readonly Part[] {
    const { parts } = this;
    const isList = parts.some(isMedium) || (parts.length > 1 && separator === undefined);
    return isList ? parts : this.text(separator);
  }

  /** All its texts as one string. */
  text(separator?: string): Json | string {
    const { parts } = this;
    if (parts.length === 1 && parts[0]?.type === 'text') return parts[0].text;
    return this.texts.map((text) => text.string()).join(separator);
  }

  lose(places: readonly string[]): void {
    if (places.length > 0) this.lost ??= places[0];
  }

  addPart(part: Part): void {
    this.gathered = appended(this.gathered, part);
  }

  addText(text: Json | string | undefined): void {
    if (text) this.addPart({ type: 'text', text: toJson(text) });
  }

  add(block: Fields, type = block.requireString('type')): void {
    if (type === 'text') {
      this.addText(block.require('text', 'string'));
      this.lose(block.beyond(TEXT_MEMBERS));
    } else if (type === 'image') this.addImage(block);
    else if (type === 'document') this.addDocument(block);
    else if (type === 'container_upload') this.addUpload(block, 'file');
    else {
      const change = toolChangeIn(block, type);
      if (change) this.addText(change);
      else this.addUnknown(block);
    }
  }

  private addUnknown(block: Fields): void {
    const { prose, media } = readUnknown(block.source);
    this.addText(prose);
    for (const part of media) this.addPart(part);
    this.lost ??= block.place;
  }

  private addImage(block: Fields): void {
    const source = block.object('source');
    this.lose(beyond(block, 'source'));
    if (source.string('type') === 'file') this.addUpload(source, 'image');
    else this.addPart({ type: 'image_url', image_url: { url: urlOf(source) } });
  }

  private addDocument(block: Fields): void {
    const source = block.object('source');
    const type = source.requireString('type');
    this.lose(beyond(block, 'source', 'title', 'context', 'citations'));
    if (block.get('citations')?.get('enabled')?.boolean()) this.lost ??= `${block.place}/citations`;
    for (const text of [block.get('title', 'string'), block.get('context', 'string')])
      if (!text?.is('')) this.addText(text);
    if (type === 'file') this.addUpload(source, 'file');
    else if (type === 'text' || type === 'content') this.addWrittenDocument(source, type);
    else this.addPart({ type: 'file', file: { filename: 'document.pdf', file_data: urlOf(source) } });
  }

  /** It goes to other providers as text, since few of them take a text file. */
  private addWrittenDocument(source: Fields, type: 'text' | 'content'): void {
    const first = this.parts.length;
    if (type === 'text') this.addText(source.require('data', 'string'));
    else {
      for (const inner of blocksOf(source, 'content', source.require('content'))) {
        if (inner.string('type') === 'document') throw inner.fault('type', 'must be text or image');
        this.add(inner);
      }
    }
    this.documentBytes ??= 0;
    for (const part of this.parts.slice(first)) if (part.type === 'text') this.documentBytes += part.text.stringBytes();
  }

  /** The part is for guards and plugins to see: no other provider knows the ID. */
  private addUpload(source: Fields, kind: 'image' | 'file'): void {
    const upload = { file_id: source.require('file_id', 'string') };
    this.addPart(kind === 'image' ? { type: 'image_url', image_url: upload } : { type: 'file', file: upload });
    this.lost ??= `${source.place}/file_id`;
  }
}

function urlOf(source: Fields): string {
  const type = source.requireString('type');
  if (type === 'url') return source.requireString('url');
  if (type !== 'base64') throw source.fault('type', 'must be base64, url or file');
  return `data:${source.requireString('media_type')};base64,${source.requireString('data')}`;
}
