import type { Json } from '../../base/json/json.ts';

/** A message's place in a conversation, read once so that each rule need not read it again. */
export interface Outline {
  role: string;
  calls: readonly { id: string; name: string }[];
  /** For a tool's result: the id of its call. */
  answers?: string;
  /** Whether it or one of its calls has a member other than those that every server knows. */
  hasExtras: boolean;
  /** Whether its content is a list, which may hold media. */
  hasParts: boolean;
}

export const NO_CALLS: Outline['calls'] = [];
const MEMBERS = ['role', 'content', 'tool_calls', 'tool_call_id'];

export function readOutline(message: Json): Outline {
  message.countMembers();
  const role = message.getString('role') ?? '';
  let hasExtras = !message.hasOnlyKeys(MEMBERS);
  const calls = message
    .get('tool_calls')
    ?.items()
    .map((call) => {
      hasExtras ||= call.get('extra_content') !== undefined;
      return { id: call.getString('id') ?? '', name: call.get('function')?.getString('name') ?? '' };
    });
  const answers = role === 'tool' ? (message.getString('tool_call_id') ?? '') : undefined;
  return { role, calls: calls ?? NO_CALLS, answers, hasExtras, hasParts: message.get('content')?.type === 'array' };
}
