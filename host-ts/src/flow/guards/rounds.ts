/** What a block's guards have not read yet, dealt into rounds. In each, they are given another text. */
import { Failure, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { andThen, type Soon } from '../../base/soon.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import { sourcesOf } from '../../ir/guards.ts';
import { traitsOf } from '../../ir/node-traits.ts';
import type { PlanNode } from '../../ir/plan.ts';
import { type ChatRequest, isUsersOwn, lastUserText } from '../../wire/chat/request.ts';
import type { NodeRun } from '../node-run.ts';
import { requestOf } from '../nodes/local-nodes.ts';
import type { Readings } from '../nodes/message-readings.ts';
import { escapedSize, MAX_DECISION_BYTES } from '../nodes/questions.ts';
import type { RoutingEffects } from '../routing-effects.ts';
import type { Text, Value } from '../values.ts';
import type { GuardEffects } from './guard-effects.ts';
import { type Passage, plainTexts, textsOf } from './passages.ts';
import { type WindowSize, windowsOf } from './windows.ts';

const MAX_WINDOWS = 2048;
const DEFAULT_WINDOW_CHARS = 2000;
const MIN_WINDOW_CHARS = 500;
/** For what a decision holds beside the state and its author's words. */
const FRAME_BYTES = 2048;
/** How many of the last messages are looked for in what an excerpt has shown. */
const RECENT = 16;

/** What `node` reads on its input at `position` in this round, if that is not what it read at first. */
export type Round = (node: PlanNode, position: number) => Value | undefined;

export interface Surroundings {
  nodes: readonly NodeRun[];
  /** The flow's, unless the nodes are a map's body. */
  input: Value | undefined;
  routing: RoutingEffects;
  guards: GuardEffects;
  readings: Readings;
  cancellation: Cancellation;
}

/** An `llm` node that is given the conversation has read it all already. */
export const isJudge = (node: PlanNode) =>
  node.kind === 'classify' || node.kind === 'decision' || (node.kind === 'llm' && node.context === 'inputs');

/** How many bytes of text each of these nodes can take in one decision. */
export function roomIn(nodes: readonly PlanNode[]): number {
  const taken = nodes
    .filter(isJudge)
    .map((node) => escapedSize(toJson(traitsOf(node).texts(node).join(' '.repeat(16)))));
  return Math.max(MIN_WINDOW_CHARS, MAX_DECISION_BYTES - FRAME_BYTES - Math.max(0, ...taken));
}

/** `watchers` are the nodes that the condition is computed from. */
export function roundsOf(block: PlanNode, watchers: readonly PlanNode[], around: Surroundings): Soon<Round[]> {
  return andThen(windowRounds(block, watchers, around), (windows) => [...pluginRounds(watchers, around), ...windows]);
}

function allPassages(request: ChatRequest, { guards, readings }: Surroundings): Passage[] {
  const { converted, native } = readings.passages(request);
  return [...guards.own, ...native, ...converted];
}

/** A plugin reads the text of messages, so the rest is shown to it as one more. */
export function pluginRounds(watchers: readonly PlanNode[], around: Surroundings): Round[] {
  const { nodes, routing, guards } = around;
  const shown = new Map<PlanNode, { position: number; value: Text }>();
  for (const node of watchers) {
    const position = node.kind === 'plugin' && guards.looksTwice(node) ? guards.requestInputOf(node) : undefined;
    if (position === undefined) continue;
    const request = requestOf(nodes[node.inputs[position] as number]?.value, routing);
    const read = new Set(request.messages.flatMap(plainTexts));
    const unread = allPassages(request, around).flatMap((passage) =>
      textsOf(passage).filter((text) => !read.has(text)),
    );
    if (guards.endsWithStandIn) unread.push(lastUserText(request.messages.slice(0, -1)) ?? '');
    const text = [...new Set(unread)].join('\n');
    const messages = [...request.messages, toJson({ role: 'user', content: text.toWellFormed() })];
    if (text) shown.set(node, { position, value: { text, request: { ...request, messages } } });
  }
  if (shown.size === 0) return [];
  return [(node, position) => (shown.get(node)?.position === position ? shown.get(node)?.value : undefined)];
}

function windowRounds(block: PlanNode, watchers: readonly PlanNode[], around: Surroundings): Soon<Round[]> {
  const { nodes, routing } = around;
  const plan = { nodes: nodes.map(({ node }) => node) };
  const judges = watchers.filter((node) => isJudge(node) || (node.kind === 'map' && node.flow.nodes.some(isJudge)));
  const judged = sourcesOf(
    plan,
    judges.flatMap(({ inputs }) => inputs),
  );
  const prepares = [...judged].map((index) => plan.nodes[index]).filter((node) => node?.kind === 'data');
  const readers = new Set([...watchers.filter(isJudge), ...prepares]);
  const sourceOf = (node: PlanNode, position: number) => {
    const index = node.inputs[position] as number;
    const source = nodes[index] as NodeRun;
    if (source.node.kind === 'excerpt') return judged.has(index) ? source : undefined;
    const readsText = readers.has(node) && !('each' in node);
    return readsText && standsForRequest(source.value, around.input) ? source : undefined;
  };
  const sources = watchers.flatMap((node) => node.inputs.flatMap((_, position) => sourceOf(node, position) ?? []));
  const [first] = sources;
  if (!first) return [];
  const given = first.node.kind === 'excerpt' ? nodes[first.node.inputs[0] as number] : first;
  const request = requestOf(given?.value, routing);
  const sizes = sources.map(({ node }) => (node.kind === 'excerpt' ? node.max_chars : DEFAULT_WINDOW_CHARS));
  const size = { chars: Math.max(MIN_WINDOW_CHARS, Math.min(...sizes)), bytes: roomIn(judges) };
  return andThen(masked(unreadOf(request, sources, around), around), (unread) =>
    distinctWindows(unread, size, block).map((text): Round => {
      const value = { text };
      return (node, position) => sourceOf(node, position) && value;
    }),
  );
}

/** Before the windows are cut, since no mask would know half a value. */
function masked(passages: Passage[], { guards, cancellation }: Surroundings): Soon<Passage[]> {
  if (!guards.hasMasks) return passages;
  return guards.masked(passages.flatMap(textsOf), cancellation).then((texts) => {
    let at = 0;
    return passages.map((passage) => {
      const from = at;
      at += textsOf(passage).length;
      return { source: passage.source, said: texts.slice(from, at), beside: [] };
    });
  });
}

function distinctWindows(passages: readonly Passage[], size: WindowSize, block: PlanNode): string[] {
  const windows = new Set<string>();
  for (const window of windowsOf(passages, size)) {
    if (windows.add(window).size <= MAX_WINDOWS) continue;
    const message = `the text is too long for the guard ${quote(block.label)}, which reads ${MAX_WINDOWS} windows of ${size.chars} characters`;
    throw new Failure('request_too_large', message);
  }
  return [...windows];
}

/** The flow's input, or a rewritten request, whose text is that of the last user message. */
function standsForRequest(value: Value | undefined, input: Value | undefined): boolean {
  return value !== undefined && !(value instanceof Json) && (value === input || value.request !== undefined);
}

/** Less the end of the conversation, as far as every source has shown it whole. */
function unreadOf(request: ChatRequest, sources: readonly NodeRun[], around: Surroundings): Passage[] {
  const passages = allPassages(request, around);
  const shown = sources.map(({ value }) => (value as Text | undefined)?.text ?? '');
  const lastOwn = passages.length - request.messages.length + request.messages.findLastIndex(isUsersOwn);
  const wasShown = (text: string) => shown.every((whole) => whole.includes(text));
  return passages.map((passage, at) =>
    (at === lastOwn || at >= passages.length - RECENT) && wasShown(passage.said.join('\n'))
      ? { ...passage, said: [] }
      : passage,
  );
}
