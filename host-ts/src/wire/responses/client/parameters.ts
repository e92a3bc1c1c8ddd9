import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { foldedName } from '../../../base/lower-name.ts';
import { refuseModelChoosers } from '../../chat/model-choosers.ts';
import type { Loss } from '../../chat/native-request.ts';
import type { Body } from '../../client/body.ts';
import type { Fields } from '../../client/fields.ts';
import { lossAt } from './left-out.ts';
import { readChoice, type Tools } from './tools.ts';

/** Members that mean the same in Chat Completions, with the sampling controls that compatible servers add. */
const SAME = new Set([
  'frequency_penalty',
  'presence_penalty',
  'prompt_cache_key',
  'prompt_cache_options',
  'prompt_cache_retention',
  'safety_identifier',
  'seed',
  'service_tier',
  'stop',
  'temperature',
  'top_k',
  'top_p',
  'user',
]);

const STORED = new Set(['previous_response_id', 'conversation']);
const READ = new Set([
  ...['input', 'instructions', 'tools', 'tool_choice', 'parallel_tool_calls', 'max_output_tokens', 'reasoning', 'text'],
  ...['include', 'top_logprobs', 'store', 'background', 'prompt'],
]);

/** `max_tool_calls` counts hosted tools only. Without `truncation`, too long an input fails and no answer changes. */
const WITHOUT_EFFECT = new Set(['client_metadata', 'max_tool_calls', 'metadata', 'stream_options', 'truncation']);

/** What a response repeats of its request, and the value when the request has none. */
const ECHOED = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  reasoning: null,
  temperature: null,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: null,
};

export function echoOf(body: Body): Record<string, unknown> {
  return Object.fromEntries(Object.entries(ECHOED).map(([name, usual]) => [name, body.get(name) ?? usual]));
}

export function readParameters(body: Body, tools: Tools): { params: Map<string, Json>; losses: Loss[] } {
  refuseModelChoosers(body.members);
  const text = body.objectIfGiven('text');
  const format = text?.objectIfGiven('format');
  const reasoning = body.objectIfGiven('reasoning');
  const list = tools.list();
  const lostChoice: string[] = [];
  const converted = {
    tools: list.length > 0 ? list : undefined,
    tool_choice: readChoice(body, tools, lostChoice),
    parallel_tool_calls: list.length > 0 ? body.get('parallel_tool_calls', 'boolean') : undefined,
    max_completion_tokens: body.get('max_output_tokens', 'number'),
    reasoning_effort: reasoning?.get('effort', 'string'),
    response_format: format && readFormat(format),
    verbosity: text?.get('verbosity', 'string'),
  };
  const params = new Map<string, Json>();
  for (const [name, value] of Object.entries(converted)) if (value !== undefined) params.set(name, toJson(value));

  const losses = lostChoice.slice(0, 1).map((place) => lossAt(place, params.get('tool_choice')));
  const [hosted] = tools.hosted;
  if (hosted) losses.push(lossAt(hosted.at('type'), params.get('tools'), `the hosted tool ${hosted.string('type')}`));
  if ((reasoning?.string('mode') ?? 'standard') !== 'standard') losses.push(lossAt('reasoning/mode'));
  const included = body.get('include', 'array')?.items() ?? [];
  if (included.some((name) => name.is('message.output_text.logprobs')))
    losses.push(lossAt('include', undefined, 'a request for log probabilities'));
  if (body.get('top_logprobs', 'number')?.number()) losses.push(lossAt('top_logprobs'));
  const unknown: string[] = [];
  for (const [name, value] of body.members) {
    // Servers written in Go match member names in any case, so "Input" would be sent unread.
    if (name !== foldedName(name)) throw body.fault(name, 'is not a member of a Responses request');
    if (value.type === 'null' || value.isEmpty || READ.has(name) || WITHOUT_EFFECT.has(name)) continue;
    if (SAME.has(name)) params.set(name, value);
    else if (STORED.has(name)) losses.push(lossAt(name));
    else unknown.push(name);
  }
  return { params, losses: [...losses, ...unknown.slice(0, 1).map((name) => lossAt(name))] };
}

function readFormat(format: Fields): object | undefined {
  const type = format.requireString('type');
  if (type === 'text') return undefined;
  if (type === 'json_object') return { type };
  if (type !== 'json_schema') throw format.fault('type', 'must be text, json_object or json_schema');
  const json_schema = {
    name: format.get('name', 'string') ?? 'response',
    description: format.get('description', 'string'),
    schema: format.require('schema', 'object'),
    strict: format.get('strict', 'boolean'),
  };
  return { type, json_schema };
}
