/** The scratch memory that a text is written to before its size is known. */
import { viewOf } from './bytes.ts';
import { WORD } from './copy.ts';

export const PAGE_BYTES = 32 * 1024;

/** A text leaves its pages for the next, since V8 answers many new buffers with full collections. */
const sparePages: Page[] = [];
const MAX_SPARE_PAGES = 64;

export interface Page {
  bytes: Buffer;
  view: DataView;
}

export function newPage(): Page {
  const spare = sparePages.pop();
  if (spare) return spare;
  // The last word of a fragment may reach past its end.
  const bytes = Buffer.allocUnsafeSlow(PAGE_BYTES + WORD);
  return { bytes, view: viewOf(bytes) };
}

export function giveBack(pages: readonly Page[]): void {
  for (const page of pages) if (sparePages.length < MAX_SPARE_PAGES) sparePages.push(page);
}
