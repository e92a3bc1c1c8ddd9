/** What the core's `describe` says, and the features and bounds that follow from it. */
export interface Shape {
  type: string;
  min?: number;
  max?: number;
  tag?: string;
  keys?: Shape;
  items?: Shape;
  members?: Record<string, Shape>;
  cases?: Record<string, Shape>;
}

export interface Range {
  min?: number;
  max?: number;
}

export interface Language {
  operations: Record<string, { args: string[]; variadic?: boolean }>;
  parameters: Record<string, Shape>;
  kinds: Record<string, { inputs: Range }>;
  data_operations: Record<string, { inputs: Range }>;
  options: Record<string, { shape: Shape }>;
  limits: Record<string, number>;
  error_codes: string[];
}

export function featuresOf(language: Language): string[] {
  const named = (prefix: string, table: object) => Object.keys(table).map((name) => `${prefix} ${name}`);
  return [
    ...named('operation', language.operations),
    ...named('kind', language.kinds),
    ...named('data operation', language.data_operations),
    ...named('option', language.options),
  ];
}

function shapeRanges(name: string, shape: Shape): [string, Range][] {
  const inner = Object.entries({ keys: shape.keys, items: shape.items, ...shape.members, ...shape.cases });
  return [[name, shape], ...inner.flatMap(([step, child]) => (child ? shapeRanges(`${name}.${step}`, child) : []))];
}

/** Every size that the language bounds, under the name by which cases are measured. */
export function rangesOf(language: Language): [string, Range][] {
  return [
    ...Object.entries(language.limits).map(([name, max]): [string, Range] => [name, { max }]),
    ...Object.entries({ ...language.kinds, ...language.data_operations }).map(
      // No list is shorter than an empty one.
      ([name, { inputs }]): [string, Range] => [`${name} inputs`, inputs.min === 0 ? { max: inputs.max } : inputs],
    ),
    ...Object.entries(language.options).flatMap(([name, { shape }]) => shapeRanges(name, shape)),
  ];
}
