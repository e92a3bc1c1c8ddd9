import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { Fields } from '../../client/fields.ts';
import { camelCase } from '../format-types.ts';

const NOTHING = toJson({});
const NOT_YET_LISTED = new Map<string, Json>();

/** An object as Gemini reads it: a name is in camelCase or snake_case, and one object may stand for a list of one. */
export class LenientFields extends Fields {
  /** `members` has camelCase names, and nothing that is null. */
  constructor(
    source: Json | undefined,
    within: Fields | string,
    name = '',
    index = -1,
    given?: ReadonlyMap<string, Json>,
  ) {
    super(source ?? NOTHING, within, name, index, NOT_YET_LISTED);
    const twice = (name: string) => {
      throw this.fault(name, 'appears twice');
    };
    const spelt = given ? new Map(given) : this.source.members(twice);
    let isUsual = true;
    for (const [name, value] of spelt) isUsual &&= !name.includes('_') && value.type !== 'null';
    this.listed = isUsual ? spelt : new Map();
    if (isUsual) return;
    for (const [name, value] of spelt) {
      // Guards would read one spelling, and the provider perhaps the other.
      if (this.listed.has(camelCase(name))) twice(name);
      if (value.type !== 'null') this.listed.set(camelCase(name), value);
    }
  }

  /** Empty when it is not given. */
  takeObject(name: string): LenientFields {
    return new LenientFields(this.take(name), this, name);
  }

  takeObjectIfGiven(name: string): LenientFields | undefined {
    return this.members.has(name) ? this.takeObject(name) : undefined;
  }

  takeList(name: string): Json[] {
    const value = this.take(name);
    if (!value) return [];
    return value.type === 'array' ? value.items() : [value];
  }

  takeObjects(name: string): LenientFields[] {
    return this.takeList(name).map((item, index) => new LenientFields(item, this, name, index));
  }
}
