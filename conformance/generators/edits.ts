/** Changes to a finished document. */
import fc from 'fast-check';

export type Path = string[];

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null;

export function places(value: unknown, path: Path = []): { path: Path; value: unknown }[] {
  const children = isContainer(value) ? Object.entries(value).filter(([, child]) => child !== undefined) : [];
  return [{ path, value }, ...children.flatMap(([key, child]) => places(child, [...path, key]))];
}

/** A copy with `replacement` at `path`. Undefined removes what was there. */
export function replaced(value: unknown, [step, ...rest]: Path, replacement: unknown): unknown {
  if (step === undefined) return replacement;
  const entries = Object.entries(value as object)
    .map(([key, child]) => [key, key === step ? replaced(child, rest, replacement) : child])
    .filter(([, child]) => child !== undefined);
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}

export function withMembersReversed(value: unknown): unknown {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(withMembersReversed);
  const entries = Object.entries(value).reverse();
  return Object.fromEntries(entries.map(([key, child]) => [key, withMembersReversed(child)]));
}

/** A different scalar of the same type; undefined for anything else. */
export function nudged(value: unknown): unknown {
  if (typeof value === 'string') return `${value}x`;
  if (typeof value === 'boolean') return !value;
  if (typeof value !== 'number') return undefined;
  return Number.isSafeInteger(value) ? value + 1 : value / 2;
}

export const pick = fc.noBias(fc.nat(9999));

const rubbish = fc.constantFrom(undefined, null, true, 0, -1, 0.5, 1e300, '', 'a', 'n1', [], {}, ['top'], [[]]);

/** The document with one part removed or replaced by rubbish. */
export function damaged(document: fc.Arbitrary<unknown>): fc.Arbitrary<unknown> {
  return fc.tuple(document, pick, rubbish).map(([whole, index, replacement]) => {
    const all = places(whole);
    return replaced(whole, all[index % all.length]?.path ?? [], replacement);
  });
}
