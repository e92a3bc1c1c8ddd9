/** An Anthropic client's own blocks, for the messages that still have them. */
import type { Json } from '../../base/json/json.ts';
import { carriedBy } from '../chat/converted-message.ts';
import { type OwnBlocks, withBlocks } from '../chat/own-blocks.ts';
import type { Block } from './format-types.ts';
import type { ToolIds } from './provider/tool-ids.ts';

/** The signature that we give to other providers' reasoning. Anthropic would refuse such a block. */
export const UNSIGNED = 'flowir-unsigned';

/** The blocks of the message at `index` or, when it starts a run that is all still there, of the whole run. */
export function ownAt(messages: readonly Json[], index: number): OwnBlocks | undefined {
  const { own } = carriedBy(messages[index]);
  if (!own?.run) return own;
  const blocks: Json[] = [];
  for (let at = 0; at < own.run.length; at++) {
    const next = carriedBy(messages[index + at]).own;
    if (!next || next.turn !== own.turn || next.run?.at !== at) return undefined;
    blocks.push(...next.blocks);
  }
  return withBlocks(own, blocks);
}

export function ownBlocks({ blocks }: OwnBlocks, ids: ToolIds): Block[] {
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

/** Claude Code's first system block. It changes with each turn, so it would spoil another provider's prefix cache. */
export function isBillingHeader(block: Json): boolean {
  const text = block.get('text');
  return !!text && text.size < 400 && /^x-anthropic-billing-header:[^\n]*$/.test(text.string() ?? '');
}
