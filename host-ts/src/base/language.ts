// Generated from the core's tables by `npm run generate`. Do not edit.

/** The limits that belong to no single option. */
export const LIMITS = {
  calls: 10000,
  decision_bytes: 32000,
  document_depth: 128,
  faults: 50,
  flow_nodes: 256,
  node_inputs: 32,
  node_runs: 262144,
  pieces: 65536,
  prompt_bytes: 33554432,
  record_count: 128,
  record_id_bytes: 128,
  term_count: 4096,
  term_depth: 64,
  value_bytes: 1048576,
  value_depth: 32,
} as const;

/** The greatest value, or the most bytes, items or members, of each option that has a bound. */
export const OPTION_MAX = {
  cases: 30,
  categories: 32,
  'classify.timeout_ms': 600000,
  concurrency: 1024,
  equals: 128,
  expected: 2000,
  fallback_category: 64,
  field: 128,
  id: 128,
  instructions: 2000,
  'join.separator': 2000,
  keys: 32,
  max_bytes: 1048576,
  max_chars: 1048576,
  max_items: 1024,
  max_string_bytes: 1048576,
  max_tokens: 4096,
  message: 2000,
  min_string_bytes: 1048576,
  'model.timeout_ms': 600000,
  path: 16,
  plugin: 128,
  port: 128,
  ports: 32,
  question: 64,
  questions: 32,
  repairs: 3,
  salt: 256,
  separator: 2000,
  target: 256,
  targets: 16,
  temperature: 2,
  timeout_ms: 40000,
  timezone: 64,
  weights: 32,
} as const;

/** The options of each kind of node. A policy is an index into the plan's policies, and free JSON is text. */
export interface KindOptions {
  block: { message?: string };
  branch: { cases?: (boolean | number | string)[]; question?: string; threshold?: number };
  classify: {
    categories: { description: string; name: string }[];
    fallback_category: string;
    max_tokens: number;
    temperature: number;
    timeout_ms: number;
    target?: string;
    instructions?: string;
    fail_open?: boolean;
    once?: boolean;
  };
  condition: {
    when:
      | { bytes: number; op: 'gt' | 'gte' | 'lt' | 'lte' | 'eq'; type: 'fileSize' }
      | {
          format:
            | 'text'
            | 'image'
            | 'audio'
            | 'video'
            | 'file'
            | 'image_text'
            | 'audio_text'
            | 'video_text'
            | 'file_text';
          type: 'format';
        }
      | {
          op: 'eq' | 'ne' | 'contains' | 'startsWith' | 'endsWith' | 'exists';
          scope: 'any' | 'last_user' | 'last';
          type: 'messageContent';
          value?: string;
        }
      | {
          match: 'all' | 'any' | 'same_message';
          parts: ('text' | 'image' | 'audio' | 'video' | 'file')[];
          scope: 'any' | 'last_user' | 'last';
          type: 'messageParts';
        }
      | {
          part?: 'text' | 'image' | 'audio' | 'video' | 'file';
          role?: 'system' | 'developer' | 'user' | 'assistant' | 'tool' | 'function';
          scope: 'any' | 'last_user' | 'last';
          type: 'messageType';
        }
      | {
          key: string;
          op: 'eq' | 'ne' | 'contains' | 'startsWith' | 'endsWith' | 'exists';
          source: 'header' | 'metadata' | 'body';
          type: 'metadata';
          value?: string;
        }
      | { op: 'eq' | 'ne' | 'contains' | 'startsWith' | 'endsWith' | 'exists'; type: 'modelId'; value?: string };
  };
  const: { value: string };
  context: {
    fact:
      | 'user_id'
      | 'org_id'
      | 'token_id'
      | 'display_name'
      | 'requested_model'
      | 'protocol'
      | 'operation'
      | 'hour'
      | 'weekday'
      | 'is_weekend'
      | 'team_id'
      | 'client_api';
    timezone?: string;
  };
  data: { operation: string; on_error?: 'input' };
  decision: {
    model?: string[] | string;
    questions?: Record<
      string,
      | { criteria: Record<string, string>; instructions: string; type: 'choice' }
      | { criteria?: { false: string; true: string }; instructions: string; type: 'noul' }
      | { criteria: string[]; instructions: string; type: 'score' }
    >;
    each?:
      | { criteria: Record<string, string>; instructions: string; type: 'choice' }
      | { criteria?: { false: string; true: string }; instructions: string; type: 'noul' }
      | { criteria: string[]; instructions: string; type: 'score' };
    max_items?: number;
    concurrency?: number;
    policy?: number;
    timeout_ms?: number;
    skip_empty?: boolean;
    on_error?: 'input';
    once?: boolean;
  };
  excerpt: { max_chars: number; include_history?: boolean };
  input: unknown;
  inspect: {
    fact:
      | 'has_vision'
      | 'has_reasoning'
      | 'has_tools'
      | 'is_streaming'
      | 'message_count'
      | 'input_tokens'
      | 'max_tokens';
  };
  llm: {
    model?: string[] | string;
    prompt?: string;
    system?: string;
    policy?: number;
    template?: string;
    routing?: {
      choices: Record<string, { description: string; policy: number }>;
      fallback: string;
      instructions: string;
      min_confidence: number;
      policy: number;
      timeout_ms: number;
    };
    output_format?: 'json';
    context?: 'inputs';
    max_tokens?: number;
    timeout_ms?: number;
    skip_empty?: boolean;
    on_error?: 'input';
    schema?: string;
    repairs?: number;
    once?: boolean;
  };
  map: { flow: string; max_items: number; concurrency?: number; on_error?: 'input' };
  model: {
    targets?: { model: string; params?: string }[];
    passthrough?: boolean;
    allow_routes?: boolean;
    timeout_ms?: number;
    cache?: boolean | { ttl_ms: number };
  };
  output: unknown;
  plugin: { plugin: string; config?: string; ports?: string[] };
  port: { port: string };
  respond: { response_template: string };
  rewrite: { system_prompt?: string; append?: boolean; merge?: boolean; prompt_template?: string };
  sample: { key: 'user' | 'token' | 'session' | 'random'; salt?: string };
  trace: { ports?: string[]; severity?: 'debug' | 'info' | 'warning' | 'error'; conditional?: boolean };
}

/** What each operation adds to a data node. */
export interface OperationOptions {
  choose: unknown;
  compare: { op: 'gt' | 'gte' | 'lt' | 'lte' | 'eq' | 'ne'; threshold?: number; expected?: string };
  filter: {
    path?: (number | string)[];
    op?: 'eq' | 'ne' | 'gt' | 'gte' | 'lt' | 'lte' | 'contains' | 'exists';
    value?: string;
  };
  join: { separator?: string };
  math: { op: 'sum' | 'avg' | 'min' | 'max' | 'product' | 'weighted'; weights?: number[] };
  overlay: { max_string_bytes?: number; min_string_bytes?: number; only_shrink?: boolean };
  project: { path: (number | string)[] };
  record: { keys: string[] };
  select: { field: string; equals: string };
  split: { separator?: string; max_chars?: number; max_items?: number; max_bytes?: number };
  to_list: { id?: string };
  to_records: { id?: string };
  union: unknown;
}
