import { type Help, under } from './with-help.ts';

/** The options of flow nodes, by name or by `kind.name`. A data node's kind is its operation. */
export const FLOW_HELP: Help = {
  model: 'The name of a model, or a list of names to try in order.',
  policy: 'A policy that chooses among the offers, in place of the profile.',
  skip_empty: 'When the first input is a typed `{}` or `[]`, the node passes it on and calls no model.',
  on_error: 'When the node fails, it passes its first input on and the flow continues.',
  once: 'The node keeps its first answer for the rest of the conversation. An `llm` node keeps the choice of its `routing`.',

  ...under('llm', {
    system: 'A system message. An empty one is not sent.',
    prompt: 'The prompt, which names inputs by their labels, as in `{{ticket.subject}}`.',
    template: 'An alternative to `prompt`, in which `$1`, `$2` and so on stand for the inputs.',
    context: "The model gets only `system` and the prompt, without the caller's conversation or tools.",
    output_format:
      'The result is a typed value. Only offers with `supports_json_mode` are used, and they get no tools.',
    schema: 'A JSON Schema. The result is a typed value that fits it, or the node fails.',
    repairs: 'How many times a model is shown the faults of its JSON reply and asked again. The default is 0.',
    max_tokens: "The token limit, which wins over the caller's. `limits.flow_max_tokens` bounds it.",
    timeout_ms: 'The time for all attempts together. `limits.flow_timeout_ms` bounds it.',
    routing: 'Lets a decision model pick one of several policies for this call.',
    ...under('routing', {
      policy: 'The policy that chooses the decision model.',
      instructions: 'What the decision model should consider.',
      choices: 'The choices by name, each as `{description, policy}`.',
      fallback: 'The choice that is taken after an error, a timeout, or a confidence that is low or missing.',
      min_confidence: 'The lowest confidence at which the decision is followed.',
      timeout_ms: 'The time for the decision.',
    }),
  }),
  ...under('decision', {
    questions: 'The questions by name, each as `{type, instructions, criteria}`.',
    each: 'One question to ask about every item of the first input, in place of `questions`.',
    max_items: 'With `each`, the most items that the input may have. The default is 128.',
    concurrency: 'With `each`, how many calls run at a time. The default is 16.',
    timeout_ms: 'The time for each call. The default is 7000, and `limits.flow_timeout_ms` bounds it.',
  }),
  ...under('branch', {
    cases: 'The values that the key is compared with. Each has an arm, and a last arm takes every other key.',
    question: 'The question of a decision, or the member of an object, that the branch tests.',
    threshold: 'The first arm is taken when the number, `noul` or `score` is at least this.',
  }),
  ...under('map', {
    flow: 'The body, as nodes by label or as a whole flow. Its input node gives one item.',
    max_items: 'A larger input fails the node before any of its calls.',
    concurrency: 'How many items run at a time. The default is 16.',
    on_error:
      'An item that fails stays in the result as it came in. Without this, one failure cancels the other items and fails the node.',
  }),

  'project.path': 'The keys and array indexes that lead to the value. The index `-1` is the last item.',
  'select.field': 'The member of each answer to test.',
  'select.equals': 'A record is kept when that member is this string.',
  ...under('overlay', {
    min_string_bytes: 'A replacement is used only if it is a string of at least this size.',
    max_string_bytes: 'A replacement is used only if it is a string of at most this size.',
    only_shrink: 'A replacement is used only if it is a shorter string than the original.',
  }),
  ...under('split', {
    separator: 'A text is cut at each separator. The separators and any empty pieces are dropped.',
    max_chars: 'The most Unicode code points in a piece of a text.',
    max_items: 'The most items in a piece of an array or object.',
    max_bytes: 'The most bytes in a piece of an array or object. An item that is larger by itself fails the node.',
  }),
  'join.separator':
    'Makes the result one text, with this between the pieces. A piece that is no string is written as JSON.',
  ...under('filter', {
    path: 'The keys and array indexes that lead from an item to the value to test.',
    op: 'The test. The default is `eq` when there is a `value`.',
    value: 'What the test compares with.',
  }),
  'record.keys': 'The key of each input, in order.',
  'to_records.id': "The member of each item that becomes its key. The default is the item's position.",
  'to_list.id': 'Each item gets its key under this name. A value that is no object then goes under `value`.',
  ...under('compare', {
    op: 'The comparison. Texts take only `eq` and `ne`.',
    threshold: 'The number to compare with, unless a second input gives one.',
    expected: 'The text to compare with.',
  }),
  'math.op': 'How the numbers are combined. `weighted` is a weighted mean.',
  'math.weights': 'For `weighted`, the weight of each input.',

  'const.value': 'The result, which may be any typed value, even `null`.',
  'context.fact': 'What the node gives. A name that is missing gives an empty string, and `hour` is 14.5 at 14:30.',
  'context.timezone': 'The IANA time zone for `hour`, `weekday` and `is_weekend`.',
  'sample.key': 'What gets a bucket: the user, the key, the conversation, or each request at random.',
  'sample.salt': 'Samples with different salts get unrelated buckets.',
  'inspect.fact':
    'What the node gives. `input_tokens` is an estimate, and `max_tokens` is 0 when the request has none.',
  'condition.when': 'The condition that the request is tested for.',
  'excerpt.max_chars': 'A longer text is cut to this length, keeping its end.',
  'excerpt.include_history': 'Gives the conversation as lines of `role: text`, in place of the last user message.',
  ...under('rewrite', {
    system_prompt: "A system message that replaces the request's own.",
    append: "Adds `system_prompt` to the request's system messages, and keeps those.",
    merge: 'With `append`, joins all system and developer messages and the new prompt into one first message.',
    prompt_template: 'A new text for the last user message, in which `{{prompt}}` stands for the old one.',
  }),
  'respond.response_template': 'The answer, in which `{{.User}}` and `{{.LastMessage}}` are filled in.',
  'block.message': 'What a refused caller is told.',
  ...under('trace', {
    ports: 'The names under which the inputs after the first are recorded.',
    severity: "The event's severity.",
    conditional: 'The last input is a condition, and the event is recorded only when it holds.',
  }),
  ...under('classify', {
    categories: 'The categories to choose from, each as `{name, description}`.',
    fallback_category: 'The category that a failed call gives.',
    target: 'The model to ask, unless a second input names one.',
    instructions: 'Further guidance for the model.',
    max_tokens: 'The token limit of the answer.',
    temperature: 'The temperature of the call.',
    timeout_ms: 'The time for the call.',
    fail_open: 'In a guard, a failed call gives `fallback_category` instead of refusing the request.',
  }),
  ...under('model', {
    targets: 'The models or routes to try in order, each as a name or as `{model, params}`.',
    passthrough: 'Without a second input, the node calls what the caller asked for. This is for middlewares.',
    allow_routes: '`false` refuses a target that is a route.',
    timeout_ms: 'The time for all targets together.',
    cache:
      "Uses the response cache: `true` for the configuration's time, `{ttl_ms}` for another, or `false` for never.",
  }),
  ...under('plugin', {
    plugin: 'The name of a stock plugin, or of one in the configuration.',
    config: "The plugin's settings.",
    ports: "The name of the plugin's port that each input goes to.",
  }),
  'port.port': "The name of the plugin's output, or of the object's member.",
};
