/** Takes out of a message what another provider left in it, and gives its calls names that this one takes. */
import type { Json } from '../../base/json/json.ts';
import { toJson, withMember } from '../../base/json/write.ts';
import { ConvertedMessage, carriedBy } from '../chat/converted-message.ts';
import type { Draft } from './draft.ts';
import { renamed, wireName } from './tools.ts';
import type { Turn } from './turn.ts';

/** The members that only one family of models can verify. */
const SIGNED = { claude: 'thinking_blocks', gemini: 'extra_content' };

export function fitMembers(draft: Draft, { message, outline }: Turn): Json {
  let isSound = !(outline.hasExtras && draft.api === 'openai');
  if (draft.profile.tool_names) for (const { name } of outline.calls) isSound &&= wireName(draft, name) === name;
  return isSound ? message : withMembersFitted(draft, message);
}

function withMembersFitted(draft: Draft, message: Json): Json {
  const given = message.members();
  const members = new Map(given);
  const foreign = draft.api === 'openai' ? foreignMembers(draft) : [];
  let isSigned = foreign.some((name) => given.has(name));
  const before = given.get('tool_calls')?.items() ?? [];
  const after = before.map((call) => {
    const fitted = renamed(draft, call);
    if (!foreign.includes(SIGNED.gemini) || !call.get(SIGNED.gemini)) return fitted;
    isSigned = true;
    return withMember(fitted, SIGNED.gemini, undefined);
  });
  const isChanged = after.some((call, at) => call !== before[at]);
  if (isChanged) members.set('tool_calls', toJson(after));
  // Unsigned reasoning may be this server's own, and some demand it back during a tool loop.
  const refused = draft.api === 'openai' ? (draft.profile.refuses_in_messages ?? []) : [];
  for (const name of [...foreign, ...refused, ...(isSigned ? ['reasoning_content'] : [])]) {
    if (members.delete(name)) draft.fitting.note(`messages/*/${name}`, 'left out');
  }
  if (!isChanged && members.size === given.size) return message;
  return new ConvertedMessage(toJson(members), { losses: carriedBy(message).losses });
}

/** A compatible server in front of Claude or Gemini wants that model's signatures back. */
function foreignMembers({ profile }: Draft): string[] {
  return Object.entries(SIGNED).flatMap(([family, name]) => (family === profile.signatures ? [] : name));
}
