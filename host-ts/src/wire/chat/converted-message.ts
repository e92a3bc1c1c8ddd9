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

export class ConvertedMessage extends Json {
  readonly carried: Readonly<Carried>;

  constructor({ bytes, start, end, tape, slot }: Json, carried: Carried) {
    super(bytes, start, end, tape, slot);
    this.carried = carried;
  }
}

const NOTHING: Carried = {};

/** A message of Chat Completions is a bare span, and carries nothing. */
export function carriedBy(message: Json | undefined): Readonly<Carried> {
  return message instanceof ConvertedMessage ? message.carried : NOTHING;
}

export const outlineOf = (message: Json) => carriedBy(message).outline ?? readOutline(message);
