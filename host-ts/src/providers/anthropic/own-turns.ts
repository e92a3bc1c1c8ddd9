/** An Anthropic client's own blocks, for the messages that nothing has changed. */
import type { Json } from '../../json/json.ts';
import type { ToolIds } from './tool-ids.ts';
import type { Block } from './wire.ts';

/** The signature that we give to other providers' reasoning. Anthropic would refuse such a block. */
export const UNSIGNED = 'flowir-unsigned';

/** A run of internal messages, and what it was made from. */
export interface Origin {
  messages: readonly Json[];
  blocks: readonly Json[];
  /** Absent for the `system` member. */
  turn: Json | undefined;
}

export interface OwnConversation {
  /** By the first message of each run. */
  origins: ReadonlyMap<Json, Origin>;
  /** Whether another provider wrote some of it, in ways that Anthropic may refuse. */
  hasForeignTurns: boolean;
}

/** The origin of the run that starts at `index`, if all of the run is still there. */
export function originAt(
  own: OwnConversation | undefined,
  messages: readonly Json[],
  index: number,
): Origin | undefined {
  const origin = own?.origins.get(messages[index] as Json);
  return origin?.messages.every((message, offset) => message === messages[index + offset]) ? origin : undefined;
}

export function ownBlocks({ blocks }: Origin, ids: ToolIds): Block[] {
  return blocks.flatMap((source) => {
    const members = source.members();
    const text = (name: string) => members.get(name)?.string() ?? '';
    const type = text('type');
    if (type === 'thinking' && text('signature') === UNSIGNED) return [];
    const block: Record<string, unknown> = { ...Object.fromEntries(members), type };
    if (type === 'tool_use') block.id = ids.ofCall(text('id'));
    if (type === 'tool_result') block.tool_use_id = ids.ofResult(text('tool_use_id')) ?? text('tool_use_id');
    return block as Block;
  });
}
