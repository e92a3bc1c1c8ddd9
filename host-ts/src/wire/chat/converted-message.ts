/** What a message of another protocol carries beside its members, which go to a provider as they are. */
import { Json } from '../../base/json/json.ts';
import type { Loss } from './native-request.ts';
import { type Outline, readOutline } from './outline.ts';
import type { OwnBlocks } from './own-blocks.ts';

export interface Carried {
  /** For a user message that only holds the media of tool results, since a tool message holds only text. */
  isAttachment?: boolean;
  /** How much of the text came as a document, which conditions take for a file. */
  documentBytes?: number;
  losses?: readonly Loss[];
  own?: OwnBlocks;
  /** For a message that was changed: the one that the client's blocks were first converted to. */
  first?: Json;
  /** Given by a converter that has it at hand, to save reading it. */
  outline?: Outline;
}

/** It holds these itself, since every further object that a long conversation keeps is work for the garbage collector. */
export class ConvertedMessage extends Json implements Readonly<Carried> {
  readonly isAttachment: Carried['isAttachment'];
  readonly documentBytes: Carried['documentBytes'];
  readonly losses: Carried['losses'];
  readonly own: Carried['own'];
  readonly first: Carried['first'];
  readonly outline: Carried['outline'];

  constructor({ bytes, start, end, tape, slot }: Json, carried: Carried) {
    super(bytes, start, end, tape, slot);
    this.isAttachment = carried.isAttachment;
    this.documentBytes = carried.documentBytes;
    this.losses = carried.losses;
    this.own = carried.own;
    this.first = carried.first;
    this.outline = carried.outline;
  }
}

const NOTHING: Carried = {};

/** A message of Chat Completions is a bare span, and carries nothing. */
export function carriedBy(message: Json | undefined): Readonly<Carried> {
  return message instanceof ConvertedMessage ? message : NOTHING;
}

export const outlineOf = (message: Json) => carriedBy(message).outline ?? readOutline(message);
