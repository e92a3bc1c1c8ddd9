import { invalidRequest } from '../../../base/errors.ts';
import type { Json } from '../../../base/json/json.ts';
import { lowerName } from '../../../base/lower-name.ts';
import { mapSchema } from '../../chat/map-schema.ts';
import { LenientFields } from './lenient-fields.ts';

const MAX_DEPTH = 64;
// These are 64-bit integers, which the SDKs write as strings.
const COUNTS = ['minItems', 'maxItems', 'minLength', 'maxLength', 'minProperties', 'maxProperties'];

/** Gemini's `Schema`, a dialect of OpenAPI's, as JSON Schema. */
export function jsonSchemaOf(schema: LenientFields, depth = 0): Map<string, unknown> {
  if (depth > MAX_DEPTH) throw invalidRequest(schema.place, `is nested more than ${MAX_DEPTH} schemas deep`);
  const inner = (child: LenientFields) => jsonSchemaOf(child, depth + 1);
  const converted = new Map<string, unknown>();
  const nullable = schema.take('nullable', 'boolean')?.boolean();
  const type = lowerName(schema.takeString('type'));
  if (type && type !== 'type_unspecified') converted.set('type', nullable && type !== 'null' ? [type, 'null'] : type);

  const labels = schema
    .takeList('enum')
    .map((label) => (type === 'integer' || type === 'number' ? numeric(label) : label));
  if (labels.length > 0) converted.set('enum', nullable ? [...labels, null] : labels);
  const options = schema.takeObjects('anyOf').map(inner);
  if (options.length > 0) converted.set('anyOf', nullable ? [...options, { type: 'null' }] : options);
  const items = schema.takeObjectIfGiven('items');
  converted.set('items', items && inner(items));

  const properties = schema.take('properties', 'object')?.members();
  const ordering = schema.takeList('propertyOrdering').map((name) => name.string() ?? '');
  if (properties) {
    const names = [...new Set([...ordering.filter((name) => properties.has(name)), ...properties.keys()])];
    const property = (name: string) => inner(new LenientFields(properties.get(name), schema.at(`properties/${name}`)));
    converted.set('properties', new Map(names.map((name) => [name, property(name)])));
  }

  const example = schema.take('example');
  converted.set('examples', example && [example]);
  if (schema.members.get('format')?.is('enum')) schema.take('format');
  for (const [name, value] of schema.members) converted.set(name, COUNTS.includes(name) ? numeric(value) : value);
  return converted;
}

/** Gemini takes its own dialect's names of types in JSON Schema too, and Gemini CLI writes them. */
export function withLowerCaseTypes(schema: Json, place: string): unknown {
  if (!/"type"\s*:\s*"[A-Z]/.test(schema.text())) return schema;
  return mapSchema(schema, place, (keywords, given) => {
    const type = given.get('type')?.string();
    if (type) keywords.set('type', lowerName(type));
  });
}

function numeric(value: Json): Json | number {
  const number = Number(value.string());
  return Number.isFinite(number) ? number : value;
}
