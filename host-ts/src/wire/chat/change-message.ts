/** A changed message keeps what the original carried, as far as the change allows. */

import { Failure } from '../../base/errors.ts';
import type { Json } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';
import { contentItems, joinedText, partTexts } from './content.ts';
import { type Carried, ConvertedMessage, carriedBy } from './converted-message.ts';
import { layEdit } from './lay-plugin-edit.ts';
import type { Loss, NativeRequest } from './native-request.ts';
import { withBlocks } from './own-blocks.ts';

export type Rewrite = (text: string) => string;

/** `reworded` differs from `message` in its text alone, and so has all that it had. */
export function asRewording(message: Json, reworded: Json, rewrite: Rewrite): Json {
  if (!(message instanceof ConvertedMessage)) return reworded;
  const { own, first = message } = message;
  const rewritten = own && withBlocks(own, withText(own.blocks, rewrite, own.format.textType));
  return new ConvertedMessage(reworded, { ...carriedBy(message), first, own: rewritten });
}

/** Takes the messages of one request that a plugin wrote, each with the one that it was made from, if any. */
export function editsOf(native: NativeRequest | undefined): (edited: Json, shown: Json | undefined) => Json {
  let lossyMedia: Map<string, Loss[]> | undefined;
  return (edited, shown) => {
    if (!native && !(shown instanceof ConvertedMessage)) return edited;
    const media = lossyMedia ?? lossesByMedium(native?.converted.messages ?? []);
    lossyMedia = media;
    const { isAttachment, documentBytes, losses = [], first = shown } = carriedBy(shown);
    const itsOwn = new Set(first && mediaIn(first));
    const moved = mediaIn(edited).flatMap((medium) => (itsOwn.has(medium) ? [] : (media.get(medium) ?? [])));
    const laid = first ? layOver(first, edited) : {};
    const lost = [...moved.map(strand), ...losses.filter(({ everywhere }) => everywhere), ...(laid.losses ?? [])];
    return new ConvertedMessage(edited, { isAttachment, documentBytes, first, own: laid.own, losses: lost });
  };
}

function lossesByMedium(messages: readonly Json[]): Map<string, Loss[]> {
  const found = new Map<string, Loss[]>();
  for (const message of messages) {
    const losses = carriedBy(message).losses?.filter(({ ofTurn }) => !ofTurn);
    if (losses?.length) for (const medium of mediaIn(message)) found.set(medium, losses);
  }
  return found;
}

function mediaIn(message: Json): string[] {
  return contentItems(message).flatMap((part) => (part.type === 'object' && !part.get('text') ? part.text() : []));
}

/** The message's blocks with the edit laid over them, and those of its losses that the edit leaves. */
function layOver(message: Json, edited: Json): Pick<Carried, 'own' | 'losses'> {
  const { own, losses = [] } = carriedBy(message);
  const read = own?.format.read(message, own.blocks);
  const sources = read && layEdit(read, message, edited);
  if (!own || !sources) return { losses: losses.map((loss) => (loss.ofTurn ? loss : strand(loss))) };
  const kept = sources.flatMap(({ block }) => block ?? []);
  const blocks = own.format.write(message, own.blocks, kept);
  const isCured = read.sources.some(({ isLossy }) => isLossy) && !sources.some(({ isLossy }) => isLossy);
  return { own: blocks && withBlocks(own, blocks), losses: isCured ? losses.filter(({ ofTurn }) => ofTurn) : losses };
}

function strand(loss: Loss): Loss {
  if (loss.everywhere) return loss;
  const { param } = loss.failure.details;
  const problem = `a plugin changed a message in such a way that ${param} cannot be carried to any provider`;
  return { failure: new Failure('bad_request', problem, { param }), everywhere: true };
}

/** The text parts become one, where the first stood, or else in front. They have this `type`, unless parts have none. */
export function withText(parts: readonly Json[], rewrite: Rewrite, type?: string): Json[] {
  const members = new Map<string, unknown>();
  const others: Json[] = [];
  let at: number | undefined;
  for (const part of parts) {
    if (type ? part.get('type')?.is(type) : part.get('text')) {
      at ??= others.length;
      for (const [name, value] of part.members()) members.set(name, value);
    } else others.push(...withoutTexts(part));
  }
  if (at === undefined) members.set('type', type);
  return others.toSpliced(at ?? 0, 0, toJson(members.set('text', rewrite(joinedText(parts)))));
}

/** What is left of a part of another type once its text has moved, unless that is only its type. */
function withoutTexts(part: Json): Json[] {
  if (partTexts(part).length === 0) return [part];
  const rest = new Map([...part.members()].filter(([name]) => name !== 'text' && name !== 'refusal'));
  return rest.size > Number(rest.has('type')) ? [toJson(rest)] : [];
}
