import { invalidRequest } from '../../base/errors.ts';
import { type Json, MAX_CHILDREN } from '../../base/json/json.ts';
import type { ConversationState } from '../conversation-state.ts';
import { contentItems, joinedText } from './content.ts';
import { carriedBy } from './converted-message.ts';
import type { Fitting } from './fitting.ts';
import type { NativeRequest } from './native-request.ts';

/** The one internal request. Its shape is that of Chat Completions, and its values are spans of what the caller sent. */
export interface ChatRequest {
  messages: readonly Json[];
  /** Every other member, known to us or not, except `model`, `stream` and our own. */
  params: ReadonlyMap<string, Json>;
  /** Present when the client spoke another protocol. */
  native?: NativeRequest;
  /** The schema in `response_format`, when we check the reply ourselves and so any model may be asked. */
  checkedSchema?: Json;
  /** Present for an adapter that recalls earlier turns. */
  state?: ConversationState;
  /** Present where masks bind the call. Whatever body an adapter writes goes through it. */
  maskBody?: (body: Json) => Promise<Json>;
  /** Set once the request is fitted to an offer. Its adapter adds what it changes itself. */
  readonly fitting?: Fitting;
}

/** A parameter, unless it is missing or null. */
export function param(request: ChatRequest, name: string): Json | undefined {
  return request.params.get(name)?.orAbsent();
}

const roleOf = (message: Json) => carriedBy(message).outline?.role ?? message.getString('role');

export function hasRole(message: Json, role: string): boolean {
  return roleOf(message) === role;
}

export function isInstruction(message: Json): boolean {
  const role = roleOf(message);
  return role === 'system' || role === 'developer';
}

/** How many system and developer messages stand before the first turn. */
export function leadingInstructions(messages: readonly Json[]): number {
  const firstTurn = messages.findIndex((message) => !isInstruction(message));
  return firstTurn < 0 ? messages.length : firstTurn;
}

/** A message's content, or the texts of its parts joined by line breaks. */
export function messageText(message: Json): string {
  return joinedText(contentItems(message));
}

export function isUsersOwn(message: Json): boolean {
  return hasRole(message, 'user') && !carriedBy(message).isAttachment;
}

export function lastUserText(messages: readonly Json[]): string | undefined {
  const message = messages.findLast(isUsersOwn);
  return message && messageText(message);
}

export function hasImage(messages: readonly Json[]): boolean {
  let parts = 0;
  return messages.some((message) => {
    if (carriedBy(message).outline?.hasParts === false) return false;
    const content = message.get('content')?.items() ?? [];
    parts += content.length;
    if (parts > MAX_CHILDREN) throw invalidRequest('messages', `hold more than ${MAX_CHILDREN} content parts`);
    return content.some((part) => part.get('type')?.is('image_url'));
  });
}

/** The capabilities that an offer needs to serve these parameters, with or without an image among the messages. */
export function needsOf(request: ChatRequest, withImage: boolean): string[] {
  const needs: string[] = [];
  const tools = param(request, 'tools') ?? param(request, 'functions');
  const format = param(request, 'response_format')?.get('type');
  if (tools && !tools.isEmpty) needs.push('tools');
  if (withImage) needs.push('vision');
  if (!request.checkedSchema && (format?.is('json_object') || format?.is('json_schema'))) needs.push('json_mode');
  return needs;
}
