import type { Json } from '../../../base/json/json.ts';
import type { OwnBlocks } from '../../chat/own-blocks.ts';
import { listedBlocks } from './content.ts';
import { ANTHROPIC_BLOCKS } from './editable-blocks.ts';

/**
 * The blocks of a message that was made from all of a turn. They are seldom asked for, and a request keeps this for each of
 * its messages until it is answered, so they are found again when they are wanted.
 */
export class WholeTurn implements OwnBlocks {
  private readonly turns: () => Json[];
  private readonly index: number;
  private listed: Json[] | undefined;

  constructor(turns: () => Json[], index: number) {
    this.turns = turns;
    this.index = index;
  }

  get format() {
    return ANTHROPIC_BLOCKS;
  }

  get turn(): Json {
    return this.turns()[this.index] as Json;
  }

  get blocks(): Json[] {
    this.listed ??= listedBlocks(this.turn.get('content'));
    return this.listed;
  }
}

export function listedOnce(list: Json | undefined): () => Json[] {
  let items: Json[] | undefined;
  return () => {
    items ??= list?.items() ?? [];
    return items;
  };
}
