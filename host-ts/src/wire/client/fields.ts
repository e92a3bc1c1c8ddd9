import { invalidRequest } from '../../base/errors.ts';
import type { Json, JsonType } from '../../base/json/json.ts';

const NONE: readonly string[] = [];

/**
 * The members of an object in a request, with errors that name their place. A null member is absent. Taking a member
 * removes it, so what is left is what we do not know.
 */
export class Fields {
  readonly source: Json;
  private readonly within: Fields | string;
  private readonly name: string;
  private readonly index: number;
  /** Until a member is taken or all are asked for, they are read from the source. */
  protected listed: Map<string, Json> | undefined;

  /** Its place is put together only for an error: it is `within`, or else that object's member `name`, or an item of that. */
  constructor(source: Json, within: Fields | string, name = '', index = -1, members?: Map<string, Json>) {
    this.source = source;
    this.within = within;
    this.name = name;
    this.index = index;
    this.listed = members;
    if (source.type !== 'object') throw invalidRequest(this.place, `must be of type object, not ${source.type}`);
    if (!members) source.countMembers();
  }

  /** Empty for the body itself. */
  get place(): string {
    const { within, name, index } = this;
    const place = typeof within === 'string' ? within : within.at(name);
    return index < 0 ? place : `${place}/${index}`;
  }

  get members(): Map<string, Json> {
    this.listed ??= this.source.members();
    return this.listed;
  }

  get(name: string, type?: JsonType): Json | undefined {
    const value = this.listed ? this.listed.get(name) : this.source.get(name);
    const found = value?.type ?? 'null';
    if (found === 'null') return undefined;
    if (type && found !== type) throw this.fault(name, `must be of type ${type}, not ${found}`);
    return value;
  }

  require(name: string, type?: JsonType): Json {
    const value = this.get(name, type);
    if (!value) throw this.fault(name, 'is required');
    return value;
  }

  string(name: string): string | undefined {
    return (this.listed ? undefined : this.source.getString(name)) ?? this.get(name, 'string')?.string();
  }

  requireString(name: string): string {
    const text = this.string(name);
    if (text === undefined) throw this.fault(name, 'is required');
    return text;
  }

  object(name: string): Fields {
    return new Fields(this.require(name), this, name);
  }

  objectIfGiven(name: string): Fields | undefined {
    return this.get(name) && this.object(name);
  }

  list(name: string): Fields[] {
    return fieldsOfEach(this.get(name, 'array'), this, name);
  }

  take(name: string, type?: JsonType): Json | undefined {
    const value = this.get(name, type);
    this.members.delete(name);
    return value;
  }

  takeRequired(name: string, type?: JsonType): Json {
    const value = this.require(name, type);
    this.members.delete(name);
    return value;
  }

  takeString(name: string): string | undefined {
    return this.take(name, 'string')?.string();
  }

  /** The place of the first member that is neither taken nor `known`. One is enough to refuse a request. */
  beyond(known = NONE): readonly string[] {
    if (!this.listed && this.source.hasOnlyKeys(known)) return NONE;
    for (const [name, value] of this.members) {
      if (!known.includes(name) && value.type !== 'null') return [this.at(name)];
    }
    return NONE;
  }

  at(name: string): string {
    // Read once, since it calls this on the object around it.
    const { place } = this;
    return (place && `${place}/`) + name.slice(0, 100);
  }

  fault(name: string, problem: string): Error {
    return invalidRequest(this.at(name), problem);
  }
}

export function fieldsOfEach(list: Json | undefined, within: Fields | string, name?: string): Fields[] {
  const items: (Json | Fields)[] = list?.items() ?? [];
  for (let index = 0; index < items.length; index++)
    items[index] = new Fields(items[index] as Json, within, name, index);
  return items as Fields[];
}
