import type { Source } from '../config/source.ts';
import { SourceError } from '../config/source-error.ts';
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
    if (!(error instanceof SourceError) || !error.faults) throw error;
    return { faults: error.faults.map((fault) => ({ ...fault, path: '' })) };
  }
  const checked = await checkDocument(document, { core: runtime.core, ...surroundingsOf(settings) });
  if (!('faults' in checked)) return checked;
  const faults = checked.faults.map((fault) => {
    const { line, col } = source.locate(fault.path);
    return { ...fault, line, column: col };
  });
  return { faults };
}
