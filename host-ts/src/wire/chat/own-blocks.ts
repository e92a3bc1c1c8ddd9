/** A client's own blocks, kept with each converted message so that a provider of that format loses nothing. */
import type { Json } from '../../base/json/json.ts';

export interface OwnBlocks {
  format: BlockFormat;
  blocks: readonly Json[];
  /** The client's turn that they came from, if any. */
  turn?: Json;
  /** For messages that can use their blocks only together, as a turn's tool results and their media do. */
  run?: { at: number; length: number };
}

/** A spread alone would miss the members that are getters. */
export function withBlocks(own: OwnBlocks, blocks: readonly Json[]): OwnBlocks {
  return { ...own, format: own.format, turn: own.turn, blocks };
}

/** How one wire format's blocks are edited. */
export interface BlockFormat {
  /** The `type` of a text block, unless blocks have none. */
  textType?: string;
  /** For a message as it was first converted. */
  read(message: Json, blocks: readonly Json[]): OwnMessage | undefined;
  /** The message's blocks once `edited` take the place of those that `read` gave. Undefined to convert it as any other. */
  write(message: Json, blocks: readonly Json[], edited: Json[]): Json[] | undefined;
}

/** A content part that a block was converted to. */
export interface Piece {
  part: Json;
  /** For a text: the strings in the block that are its lines, or the one object that it spells. */
  spans: readonly Json[];
}

/** One of a client's blocks, and what a plugin sees of it. */
export interface Source {
  /** Absent for words that the conversion added. */
  block: Json | undefined;
  pieces: readonly Piece[];
  /** Whether it is only a text. */
  isPlain: boolean;
  /** Whether the conversion leaves some of it out. */
  isLossy: boolean;
  /** Whether some of its parts are in another message, so that it must not go when those in this one do. */
  isShownInPart?: boolean;
  /** For a tool call: its arguments, or null when it has none. */
  args?: Json | null;
}

/** A converted message in the client's own format. */
export interface OwnMessage {
  sources: readonly Source[];
  /** What stands between its texts when they are one string. */
  separator: string;
  /** The blocks for a part that the client did not send, or undefined when its format has none. */
  convert(part: Json): Json[] | undefined;
}
