import type { Source } from '../config/source.ts';
import { type FileFault, SourceError } from '../config/source-error.ts';
import { type CheckedDocument, checkDocument } from '../dialects/check.ts';
import { surroundingsOf } from '../dialects/surroundings.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Json } from '../json/json.ts';
import type { PlacedFault } from './console-api.ts';

/** The server's own check of a document, with a line and column for each fault. */
export async function checkSource(
  { runtime, settings }: Gateway,
  source: Source,
): Promise<CheckedDocument | { faults: PlacedFault[] }> {
  let document: Json;
  try {
    document = source.json();
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { faults: error.faults.map(placed) };
  }
  const checked = await checkDocument(document, { core: runtime.core, ...surroundingsOf(settings) });
  if (!('faults' in checked)) return checked;
  return { faults: checked.faults.map((fault) => placed(source.place(fault))) };
}

function placed(fault: FileFault | string): PlacedFault {
  const { file: _, ...within } = typeof fault === 'string' ? { file: '', message: fault } : fault;
  return { path: '', line: 1, column: 1, ...within };
}
