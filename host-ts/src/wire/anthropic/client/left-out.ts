import { lossesFor } from '../../chat/losses.ts';
import type { Fields } from '../../client/fields.ts';

export const lossAt = lossesFor('an Anthropic provider');

/** The members that we know in some kind of object. Any may have a type, and a cache mark is only a hint. */
export const known = (...names: string[]): readonly string[] => ['type', ...names, 'cache_control'];

/** The place of a member that we do not know. */
export const beyond = (fields: Fields | undefined, ...names: string[]) => fields?.beyond(known(...names)) ?? [];
