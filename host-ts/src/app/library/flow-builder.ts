import type { Plain } from '../../gateway/plugins/define.ts';
import type { PolicyTerm } from './policy-builder.ts';

export type FlowDocument = readonly ['flow', Readonly<Record<string, object>>];

/** A node, to name as another's input. */
export interface NodeRef {
  readonly id: string;
}

export type Question =
  | { type: 'choice'; instructions: string; criteria: Readonly<Record<string, string>> }
  | { type: 'score'; instructions: string; criteria: readonly string[] }
  | { type: 'noul'; instructions: string; criteria?: { true: string; false: string } };

export interface NodeOptions {
  /** Its label in traces and faults. By default it is named after its kind. */
  id?: string;
  on_error?: 'input';
}

export interface ModelOptions extends NodeOptions {
  /** A name of offers, or several to try in order. With neither this nor `policy`, the default profile serves. */
  model?: string | readonly string[];
  policy?: PolicyTerm;
  timeout_ms?: number;
  skip_empty?: boolean;
}

export interface LlmOptions extends ModelOptions {
  system?: string;
  /** Names inputs by id and path, as in `{{ticket.subject}}`. */
  prompt?: string;
  template?: string;
  /** A JSON Schema that the result must fit, such as `z.toJSONSchema(...)`. */
  schema?: object;
  repairs?: 0 | 1 | 2 | 3;
  output_format?: 'json';
  context?: 'inputs';
  max_tokens?: number;
  routing?: {
    policy: PolicyTerm;
    instructions: string;
    choices: Readonly<Record<string, { description: string; policy: PolicyTerm }>>;
    fallback: string;
    min_confidence: number;
    timeout_ms: number;
  };
  /** Keeps the choice of `routing` for the rest of the conversation. */
  once?: boolean;
}

export interface OverlayOptions extends NodeOptions {
  removals?: NodeRef;
  min_string_bytes?: number;
  max_string_bytes?: number;
  only_shrink?: boolean;
}

export type DecisionOptions = ModelOptions &
  ({ questions: Readonly<Record<string, Question>> } | { each: Question; max_items?: number; concurrency?: number });

export interface BranchOptions extends Pick<NodeOptions, 'id'> {
  /** Which answer to follow, when the condition is a decision with several questions. */
  question?: string;
  threshold?: number;
}

export interface MapOptions extends NodeOptions {
  max_items: number;
  concurrency?: number;
}

export interface FilterOptions extends NodeOptions {
  /** What is tested for each item, under the same key. The item itself by default. */
  tests?: NodeRef;
  path?: Path;
  op?: 'eq' | 'ne' | 'gt' | 'gte' | 'lt' | 'lte' | 'contains' | 'exists';
  value?: Plain;
}

type Path = readonly (string | number)[];
type Inputs = NodeRef | readonly NodeRef[];

export class FlowBuilder {
  readonly input: NodeRef;
  readonly #nodes = new Map<string, { inputs: string[]; [option: string]: unknown }>();
  /** Shared with the bodies of maps, so that no label hides another. */
  readonly #ids: Set<string>;

  constructor(ids = new Set<string>()) {
    this.#ids = ids;
    this.input = this.#add('input', [], {});
  }

  llm(inputs: Inputs, options: LlmOptions = {}): NodeRef {
    return this.#add('llm', inputs, options);
  }

  decision(inputs: Inputs, options: DecisionOptions): NodeRef {
    return this.#add('decision', inputs, options);
  }

  project(value: NodeRef, path: Path, options: NodeOptions = {}): NodeRef {
    return this.#add('data', value, { operation: 'project', path, ...options });
  }

  /** The records whose answer has `equals` at `field`, which is `choice` by default. */
  select(records: NodeRef, answers: NodeRef, options: NodeOptions & { equals: string; field?: string }): NodeRef {
    return this.#add('data', [records, answers], { operation: 'select', ...options, field: options.field ?? 'choice' });
  }

  overlay(base: NodeRef, replacements: NodeRef, { removals, ...options }: OverlayOptions = {}): NodeRef {
    return this.#add('data', [base, replacements, ...(removals ? [removals] : [])], {
      operation: 'overlay',
      ...options,
    });
  }

  union(parts: readonly NodeRef[], options: NodeOptions = {}): NodeRef {
    return this.#add('data', parts, { operation: 'union', ...options });
  }

  /** Only the arm that is taken runs. */
  branch(condition: NodeRef, whenTrue: NodeRef, whenFalse: NodeRef, options: BranchOptions = {}): NodeRef {
    return this.#add('branch', [condition, whenTrue, whenFalse], options);
  }

  /** A branch with an arm for each value of `key`. A Map takes numbers and booleans too. */
  cases(
    key: NodeRef,
    arms: Readonly<Record<string, NodeRef>> | ReadonlyMap<string | number | boolean, NodeRef>,
    otherwise: NodeRef,
    options: BranchOptions = {},
  ): NodeRef {
    const listed = arms instanceof Map ? arms : new Map(Object.entries(arms));
    return this.#add('branch', [key, ...listed.values(), otherwise], { cases: [...listed.keys()], ...options });
  }

  /**
   * Runs what `build` makes for each item. The body may read any earlier node, which becomes an input of the map.
   *
   * @example
   * f.map(chunks, { max_items: 64 }, (body, chunk) => body.llm([chunk, question], { template: '$2\n\n$1' }));
   */
  map(items: NodeRef, options: MapOptions, build: (body: FlowBuilder, item: NodeRef) => NodeRef): NodeRef {
    const body = new FlowBuilder(this.#ids);
    const nested = body.finish(build(body, body.input));
    const read = [...body.#nodes.values()].flatMap(({ inputs }) => inputs).filter((id) => !body.#nodes.has(id));
    const inputs = [...new Set([items.id, ...read])].map((id) => ({ id }));
    return this.#add('map', inputs, { ...options, flow: nested });
  }

  /** Text takes `separator` or `max_chars`, and a collection `max_items` or `max_bytes`. */
  split(
    value: NodeRef,
    options: NodeOptions & { separator?: string; max_chars?: number; max_items?: number; max_bytes?: number },
  ): NodeRef {
    return this.#add('data', value, { operation: 'split', ...options });
  }

  join(pieces: Inputs, options: NodeOptions & { separator?: string } = {}): NodeRef {
    return this.#add('data', pieces, { operation: 'join', ...options });
  }

  filter(items: NodeRef, { tests, ...options }: FilterOptions = {}): NodeRef {
    return this.#add('data', tests ? [items, tests] : items, { operation: 'filter', ...options });
  }

  record(members: Readonly<Record<string, NodeRef>>, options: NodeOptions = {}): NodeRef {
    return this.#add('data', Object.values(members), { operation: 'record', keys: Object.keys(members), ...options });
  }

  /** `idMember` is the member of each item that holds its ID. */
  toRecords(list: NodeRef, { idMember, ...options }: NodeOptions & { idMember?: string } = {}): NodeRef {
    return this.#add('data', list, { operation: 'to_records', ...options }, { id: idMember });
  }

  toList(records: NodeRef, { idMember, ...options }: NodeOptions & { idMember?: string } = {}): NodeRef {
    return this.#add('data', records, { operation: 'to_list', ...options }, { id: idMember });
  }

  /** Any other kind, such as the routing nodes, with its options as a document has them. */
  node(
    kind: string,
    inputs: Inputs,
    options: { id?: string } & Readonly<Record<string, Plain | undefined>> = {},
  ): NodeRef {
    return this.#add(kind, inputs, options);
  }

  finish(result: NodeRef): FlowDocument {
    this.#add('output', result, {});
    return ['flow', Object.fromEntries(this.#nodes)];
  }

  #add<Options extends object>(
    kind: string,
    inputs: Inputs,
    given: Options & { id?: string; operation?: unknown },
    verbatim: object = {},
  ): NodeRef {
    const { id: wanted, ...options } = given;
    const stem = wanted === undefined ? String(given.operation ?? kind) : wanted;
    if (wanted !== undefined && this.#ids.has(stem))
      throw new TypeError(`two nodes have the id ${JSON.stringify(stem)}`);
    let id = stem;
    for (let count = 2; this.#ids.has(id); count++) id = `${stem}${count}`;
    this.#ids.add(id);
    this.#nodes.set(id, { kind, inputs: [inputs].flat().map((input) => input.id), ...options, ...verbatim });
    return { id };
  }
}

/** Builds a flow whose result is the node that `build` returns. */
export function flow(build: (f: FlowBuilder) => NodeRef): FlowDocument {
  const builder = new FlowBuilder();
  return builder.finish(build(builder));
}
