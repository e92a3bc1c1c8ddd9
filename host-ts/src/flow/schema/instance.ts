import type { Json, JsonType } from '../../base/json/json.ts';
import { toJson } from '../../base/json/write.ts';

/** A part of a typed value that remembers what has been read of it, since many rules may ask. */
export class Instance {
  readonly type: JsonType;
  readonly json: Json;
  #items: Instance[] | undefined;
  #members: Map<string, Instance> | undefined;
  #names: [string, Instance][] | undefined;
  #codes: number[] | undefined;
  #identity: string | undefined;

  /** `json` must be compact. */
  constructor(json: Json) {
    this.json = json;
    this.type = json.type;
  }

  /** A typed value may have more items than `Json.items` lists. */
  get items(): readonly Instance[] {
    this.#items ??= this.json.items(Number.POSITIVE_INFINITY).map((item) => new Instance(item));
    return this.#items;
  }

  get members(): ReadonlyMap<string, Instance> {
    if (this.#members) return this.#members;
    this.#members = new Map();
    for (const [key, member] of this.json.members()) this.#members.set(key, new Instance(member));
    return this.#members;
  }

  /** Each member's name, and that name as a value. */
  get names(): readonly [string, Instance][] {
    this.#names ??= [...this.members.keys()].map((key) => [key, new Instance(toJson(key))]);
    return this.#names;
  }

  get codePoints(): readonly number[] {
    if (this.#codes) return this.#codes;
    this.#codes = [];
    for (const character of this.json.string() ?? '') this.#codes.push(character.codePointAt(0) as number);
    return this.#codes;
  }

  /** A number itself, or how many characters, items or members it has. */
  get measure(): number {
    if (this.type === 'object') return this.members.size;
    return this.json.number() ?? (this.type === 'string' ? this.codePoints : this.items).length;
  }

  /** Equal for equal values, whatever their member order and the spelling of their numbers. */
  get identity(): string {
    this.#identity ??= this.identify();
    return this.#identity;
  }

  private identify(): string {
    if (this.type === 'array') return `[${this.items.map((item) => item.identity)}]`;
    if (this.type !== 'object') return String(this.json.number() ?? this.json.text());
    return `{${[...this.members].map(([key, member]) => `${JSON.stringify(key)}:${member.identity}`).sort()}}`;
  }
}
