/** Anthropic's content blocks as the parts of a message. */
import { invalidRequest } from '../../../errors.ts';
import type { Json } from '../../../json/json.ts';
import { toJson } from '../../../json/write.ts';
import { Shape, shapesOf } from './fields.ts';

const TEXT = toJson('text');
const NOT_PROSE = /^(type|id|tool_use_id|cache_control|signature|encrypted_\w+)$/;

export function blocksOf(content: Json | undefined, place: string): Shape[] {
  if (content?.type === 'string') {
    const members = new Map<string, Json>().set('type', TEXT).set('text', content);
    return [new Shape(toJson(members), place, members)];
  }
  if (content && content.type !== 'array') throw invalidRequest(place, 'must be a string or a list of blocks');
  return shapesOf(content, place);
}

/** The strings in a value that we cannot convert, so that guards read them too. */
function proseOf(source: Json): string {
  const texts: string[] = [];
  const values = [source.decode()];
  for (const value of values) {
    if (typeof value === 'string') texts.push(value);
    if (typeof value !== 'object' || value === null || ('type' in value && value.type === 'base64')) continue;
    for (const [name, inner] of Object.entries(value)) if (!NOT_PROSE.test(name)) values.push(inner);
  }
  return texts.join('\n');
}

type Part = { type: 'text'; text: Json } | { type: 'image_url'; image_url: object } | { type: 'file'; file: object };

/** Gathers the parts of one message, and the places of what they leave out. */
export class Content {
  readonly parts: Part[] = [];
  readonly lost: string[] = [];

  get texts(): Json[] {
    return this.parts.filter((part) => part.type === 'text').map(({ text }) => text);
  }

  get media(): Part[] {
    return this.parts.filter((part) => part.type !== 'text');
  }

  /** One string where that is enough, since many servers take nothing else outside user messages. */
  value(separator?: string): Json | string | Part[] {
    const { texts, parts } = this;
    if (texts.length < parts.length || (texts.length > 1 && separator === undefined)) return parts;
    return texts.length === 1 ? (texts[0] as Json) : texts.map((text) => text.string()).join(separator);
  }

  addText(text: Json | string | undefined): void {
    if (text) this.parts.push({ type: 'text', text: toJson(text) });
  }

  add(block: Shape): void {
    const type = block.requireString('type');
    if (type === 'text') {
      this.addText(block.require('text', 'string'));
      this.lost.push(...block.beyond('text', 'citations'));
    } else if (type === 'image') this.addImage(block);
    else if (type === 'document') this.addDocument(block);
    else this.addUnknown(block);
  }

  private addUnknown(block: Shape): void {
    this.addText(proseOf(block.source));
    this.lost.push(block.place);
  }

  private addImage(block: Shape): void {
    const source = block.object('source');
    this.lost.push(...block.beyond('source'));
    if (source.string('type') === 'file') this.addUpload(source);
    else this.parts.push({ type: 'image_url', image_url: { url: urlOf(source) } });
  }

  private addDocument(block: Shape): void {
    const source = block.object('source');
    const type = source.requireString('type');
    this.lost.push(...block.beyond('source', 'title', 'context', 'citations'));
    if (block.get('citations')?.get('enabled')?.boolean()) this.lost.push(`${block.place}/citations`);
    this.addText(block.string('title'));
    this.addText(block.string('context'));
    if (type === 'text') this.addText(source.require('data', 'string'));
    else if (type === 'file') this.addUpload(source);
    else if (type !== 'content') {
      this.parts.push({ type: 'file', file: { filename: 'document.pdf', file_data: urlOf(source) } });
    } else {
      for (const inner of blocksOf(source.require('content'), `${source.place}/content`)) {
        if (inner.string('type') === 'document') throw inner.fault('type', 'must be text or image');
        this.add(inner);
      }
    }
  }

  private addUpload(source: Shape): void {
    this.parts.push({ type: 'file', file: { file_id: source.require('file_id', 'string') } });
    this.lost.push(`${source.place}/file_id`);
  }
}

function urlOf(source: Shape): string {
  const type = source.requireString('type');
  if (type === 'url') return source.requireString('url');
  if (type !== 'base64') throw source.fault('type', 'must be base64, url or file');
  return `data:${source.requireString('media_type')};base64,${source.requireString('data')}`;
}
