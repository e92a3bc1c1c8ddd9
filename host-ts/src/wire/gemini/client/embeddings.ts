import { invalidRequest } from '../../../base/errors.ts';
import type { Json } from '../../../base/json/json.ts';
import { asLines, toJson, write } from '../../../base/json/write.ts';
import { type Embeddings, embeddingUsage } from '../../provider/embedding-vectors.ts';
import type { GeminiEmbeddingRequest } from '../provider/embeddings.ts';
import { LenientFields } from './lenient-fields.ts';

function refuseUnread(fields: LenientFields, ...ignored: string[]): void {
  const [place] = fields.beyond(ignored);
  if (place)
    throw invalidRequest(place, 'is not supported: embeddings take text, taskType, title and a dimensionality');
}

function readEntry(entry: LenientFields) {
  const content = new LenientFields(entry.takeRequired('content', 'object'), entry.at('content'));
  const texts = content.takeObjects('parts').map((part) => {
    refuseUnread(part, 'text');
    return part.takeRequired('text', 'string');
  });
  if (texts.length === 0) throw invalidRequest(content.at('parts'), 'must hold at least one text');
  const config = entry.takeObject('embedContentConfig');
  const setting = (name: string, type: 'string' | 'number') => entry.take(name, type) ?? config.take(name, type);
  const taskType = setting('taskType', 'string');
  const title = setting('title', 'string');
  const dimensions = setting('outputDimensionality', 'number');
  const size = dimensions?.number() ?? 1;
  if (!Number.isInteger(size) || size < 1)
    throw invalidRequest(entry.at('outputDimensionality'), 'must be a positive integer');
  refuseUnread(config);
  refuseUnread(entry, 'model');
  return {
    own: { content: { parts: texts.map((text) => ({ text })) }, taskType, title },
    text: asLines(title ? [title, ...texts] : texts),
    dimensions,
  };
}

export function readEmbeddings(members: ReadonlyMap<string, Json>, isBatch: boolean): GeminiEmbeddingRequest {
  const body = new LenientFields(undefined, '', '', -1, members);
  const entries = (isBatch ? body.takeObjects('requests') : [body]).map(readEntry);
  refuseUnread(body, 'model');
  const [first] = entries;
  if (!first) throw invalidRequest('requests', 'must hold at least one request');
  const odd = entries.findIndex(({ dimensions }) => dimensions?.number() !== first.dimensions?.number());
  if (odd >= 0) throw invalidRequest(`requests/${odd}/outputDimensionality`, 'must be the same in every request');
  return {
    input: toJson(entries.map(({ text }) => text)),
    params: new Map(first.dimensions && [['dimensions', first.dimensions]]),
    geminiEntries: entries.map(({ own }) => own),
  };
}

export function writeEmbeddings({ vectors, members }: Embeddings, isBatch: boolean, x_router: object): Buffer {
  const embeddings = vectors.map((values) => ({ values }));
  const promptTokenCount = embeddingUsage(members.get('usage'))?.input;
  const usageMetadata = promptTokenCount === undefined ? undefined : { promptTokenCount };
  return write({ ...(isBatch ? { embeddings } : { embedding: embeddings[0] }), usageMetadata, x_router });
}
