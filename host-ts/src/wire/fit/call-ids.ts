/** Tool call ids that a provider takes. Only history changes, so there is nothing to map back. */
import { hash } from 'node:crypto';
import { Json } from '../../base/json/json.ts';
import { ConvertedMessage, carriedBy } from '../chat/converted-message.ts';
import { compiled, type Draft } from './draft.ts';
import type { Turn } from './turn.ts';

/** Some gateways append Gemini's signature to a call's id after this mark. */
const SIGNED_ID_MARK = '__thought__';
const USUAL_FORM = `call_${'0'.repeat(24)}`;

/** A digest gives an id the same replacement in every turn, so that a cached prefix stays valid. */
export function idFitter({ api, profile, fitting }: Draft): (id: string) => string {
  // Other formats' adapters make their own ids.
  if (api !== 'openai' && api !== 'responses') return (id) => id;
  const pattern = profile.tool_ids ? compiled(profile.tool_ids) : undefined;
  const takesUsual = pattern?.test(USUAL_FORM) ?? true;
  // A call and its result are asked for in turn.
  let [last, sent] = ['', ''];
  return (id) => {
    if (sent && id === last) return sent;
    if ((pattern?.test(id) ?? true) && (profile.signatures === 'gemini' || !id.includes(SIGNED_ID_MARK))) return id;
    if (!sent) fitting.note('messages', 'tool call ids replaced');
    last = id;
    sent = takesUsual
      ? `call_${hash('sha256', id).slice(0, 24)}`
      : hash('sha256', id, 'base64').replace(/\W/g, '').slice(0, 9);
    return sent;
  };
}

export function withIds(turn: Turn, fit: (id: string) => string): Turn {
  const { calls, answers } = turn.outline;
  if (answers !== undefined) return fit(answers) === answers ? turn : withNewIds(turn, fit);
  for (let at = 0; at < calls.length; at++) {
    const id = calls[at]?.id as string;
    if (fit(id) !== id) return withNewIds(turn, fit);
  }
  return turn;
}

/** They are laid into a copy of the bytes, since every turn of a long tool loop may need one. */
function withNewIds({ message, outline: given }: Turn, fit: (id: string) => string): Turn {
  const { calls, answers } = given;
  const outline = {
    ...given,
    calls: calls.map(({ id, name }) => ({ id: fit(id), name })),
    answers: answers === undefined ? answers : fit(answers),
  };
  const spans =
    answers === undefined
      ? (message.get('tool_calls')?.items() ?? []).map((call) => call.get('id'))
      : [message.get('tool_call_id')];
  let text = '';
  let from = message.start;
  for (const [at, span] of spans.entries()) {
    const id = answers ?? calls[at]?.id ?? '';
    const sent = outline.answers ?? outline.calls[at]?.id;
    if (!span || sent === id) continue;
    text += `${message.bytes.toString('latin1', from, span.start)}"${sent}"`;
    from = span.end;
  }
  const bytes = Buffer.from(text + message.bytes.toString('latin1', from, message.end), 'latin1');
  return { message: new ConvertedMessage(new Json(bytes), { losses: carriedBy(message).losses, outline }), outline };
}
