/** Writes an edited text back into the values that it was made from. */
import { JsonError } from '../../base/json/error.ts';
import { Json } from '../../base/json/json.ts';
import { Output } from '../../base/json/output.ts';
import { toJson } from '../../base/json/write.ts';

export type Replacement = [span: Json, value: Json];

/** Gives each of `texts` as many lines of `text` as it had, if the total is the same. */
export function dealLines(texts: string[], text: string, separator: string): string[] | undefined {
  if (texts.length === 1) return [text];
  if (separator === '') return undefined;
  const lines = text.split(separator);
  let at = 0;
  const dealt = texts.map((before) => {
    const from = at;
    at += before.split(separator).length;
    return lines.slice(from, at).join(separator);
  });
  return at === lines.length ? dealt : undefined;
}

/** What `spans` must hold to be shown as `text`: a share of its lines each, or the object that it spells. */
export function valuesOf(spans: readonly Json[], text: string): Json[] | undefined {
  if (spans[0]?.type !== 'object') {
    const before = spans.map((span) => span.string() ?? '');
    return dealLines(before, text, '\n')?.map(toJson);
  }
  const value = objectIn(text);
  return value && [value];
}

export function objectIn(text: string | undefined): Json | undefined {
  try {
    const value = Json.parse(text ?? '');
    return value.type === 'object' ? value : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

/** A tool call's arguments, if they are an object. None is `{}`. */
export function argumentsIn(text: string | undefined): Json | undefined {
  return objectIn(text?.trim() || '{}');
}

/** The spans lie within `block`, and no other byte of it changes. */
export function replaced({ bytes, start, end }: Json, replacements: Replacement[]): Json {
  const output = new Output();
  let at = start;
  for (const [span, value] of replacements.sort((a, b) => a[0].start - b[0].start)) {
    output.copy(bytes, at, span.start);
    output.copy(value.bytes, value.start, value.end);
    at = span.end;
  }
  output.copy(bytes, at, end);
  return new Json(output.finish());
}
