/**
 * The words in a JSON value of any format: every string but those known to be structure or binary data, so that a member
 * which we have never heard of is read too. One pass over the bytes, whatever the depth.
 */

import { unescape as decodePercents } from 'node:querystring';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  skipSpace,
} from '../../base/json/bytes.ts';
import { JsonError } from '../../base/json/error.ts';
import { Json } from '../../base/json/json.ts';
import { readString, skipScalar, skipString } from '../../base/json/skip.ts';
import { spend } from '../../base/json/work.ts';
import { toJson } from '../../base/json/write.ts';
import { lowerName } from '../../base/lower-name.ts';
import { isUtf8Text, textOfFile } from './text-file.ts';
import { type Replacement, replaced } from './write-back-text.ts';

/** In a `format`, the names of members are the vendor's. In `data` and in a `schema` they are the caller's words. */
export type Setting = 'format' | 'data' | 'schema';

export interface Visitor {
  /** Gives the text that is to stand in this one's place. */
  text(text: string): string;
  /** Whether to pass over a string, and any JSON in it. */
  skips?(text: string): boolean;
}

/** Names are compared in one spelling, since Gemini takes two. */
const fold = (name: string) => lowerName(name.replaceAll('_', ''));
const names = (list: string) => new Set(list.split(/\s+/).map(fold));

const HOLDS_DATA = names(
  'arguments args chat_template_kwargs documents input input_examples json metadata response variables',
);
const HOLDS_SCHEMA = names(`parameters parameters_json_schema input_schema output_schema schema response_schema
  response_json_schema`);
/** Their values are left out only while they look like what they should be: a token, or a link. */
const HOLDS_TOKEN =
  names(`type role id call_id tool_call_id tool_use_id file_id item_id previous_response_id model status
  signature thought_signature encrypted_content encrypted_index media_type mime_type response_mime_type format detail ttl
  effort reasoning_effort summary display verbosity service_tier speed tool_choice function_call mode modalities
  response_modalities include truncation category threshold thinking_level cached_content container anthropic_version
  anthropic_beta encoding_format task_type phase prompt_cache_retention keep`);
const HOLDS_ID = names('id call_id tool_call_id tool_use_id');
const HOLDS_LINK = names('url image_url video_url audio_url file_url file_uri file_data server_url');
const HOLDS_BYTES = names('data file_data bytes');
const HOLDS_CREDENTIAL = names('authorization authorization_token');
const SCHEMA_WORDS = new Set(
  `$schema $ref $defs definitions type properties required additionalProperties items enum const anyOf oneOf allOf title
  description default format pattern nullable minimum maximum minItems maxItems minLength maxLength propertyOrdering object
  array string number integer boolean null OBJECT ARRAY STRING NUMBER INTEGER BOOLEAN`.split(/\s+/),
);
/** Nearly all the keys of a conversation, folded once. */
const COMMON_KEYS = new Map(
  `role content type text id name function arguments tool_calls tool_call_id input output call_id tool_use_id parts`
    .split(' ')
    .map((key) => [key, fold(key)]),
);

const IDENTIFIER = /^[a-z_$][\w$]{0,39}$/i;
const TOKEN = /^[\w+/=.:|-]*$/;
/** Some models are shown the IDs of calls, so one that is made of words is read. */
const WORDY = /[a-z]{2}[_.-][a-z]{1,20}[_.-][a-z]{2}/i;
const LINK = /^(https?|gs|s3):\S*$/i;
const DATA_URL = /^data:([^;,]*)([^,]*),/i;
const BASE64 = /^[\w+/=\r\n-]*$/;
const MEDIA_TYPE = /^(image|audio|video)\/|^application\/pdf/i;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)\b/i;
const OPENS_JSON = /^\s*[[{]/;
const STEPS_PER_STRING = 20;
/** A telephone or card number may be written as a number. */
const LONG_NUMBER = /^\d{7,}$/;
/** JSON in a string in JSON in a string: compaction shows a model tool calls at this depth. */
const MAX_QUOTINGS = 4;

interface Container {
  start: number;
  setting: Setting;
  /** Folded: the member that is being read, or the one that holds this array. */
  name: string;
  members?: Map<string, Json>;
}

/** The value with each text replaced, or the very same one if none has changed. `name` is the member that holds it. */
export function mapProse(value: Json, setting: Setting, visitor: Visitor, name = ''): Json {
  return new Walk(value, visitor, 0).run(setting, fold(name));
}

export function proseIn(value: Json, setting: Setting, name?: string, skips?: Visitor['skips']): string[] {
  const texts: string[] = [];
  const text = (found: string) => {
    texts.push(found);
    return found;
  };
  mapProse(value, setting, { text, skips }, name);
  return texts;
}

/** The object or array that a text spells, if it does. */
export function jsonIn(text: string): Json | undefined {
  try {
    return OPENS_JSON.test(text) ? Json.parse(text) : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

class Walk {
  private readonly value: Json;
  private readonly visitor: Visitor;
  private readonly quotings: number;

  constructor(value: Json, visitor: Visitor, quotings: number) {
    this.value = value;
    this.visitor = visitor;
    this.quotings = quotings;
  }

  run(setting: Setting, name: string): Json {
    const { bytes, start, end } = this.value;
    const replacements: Replacement[] = [];
    const outer: Container[] = [];
    let within: Container = { start: -1, setting, name };
    for (let at = start, next = at + 1; at < end; at = next++) {
      const byte = bytes[at] as number;
      let before = '';
      let after = before;
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        // The `input` of a whole Responses request is its conversation.
        const isConversation = within.name === 'input' && outer.length <= 1;
        outer.push(within);
        within = { start: at, setting: isConversation ? within.setting : settingIn(within), name: within.name };
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        within = outer.pop() as Container;
      } else if (byte === QUOTE) {
        spend(STEPS_PER_STRING);
        next = skipString(bytes, at);
        before = readString(bytes, at, next);
        const isKey = outer.length > 0 && bytes[skipSpace(bytes, next)] === COLON;
        after = isKey ? this.key(before, within) : this.string(before, within);
      } else if (byte <= SPACE) {
        next = skipSpace(bytes, at);
        spend(next - at);
      } else if (byte >= 0x30 && byte <= 0x39) {
        next = Math.min(end, skipScalar(bytes, at));
        if (within.setting !== 'data' || next - at < 7 || bytes[at - 1] === MINUS) continue;
        before = bytes.toString('latin1', at, next);
        after = LONG_NUMBER.test(before) ? this.visitor.text(before) : before;
      }
      if (after !== before) replacements.push([new Json(bytes, at, next), toJson(after)]);
    }
    return replacements.length > 0 ? replaced(this.value, replacements) : this.value;
  }

  private key(key: string, within: Container): string {
    if (within.setting !== 'format') return this.word(key, within);
    const common = COMMON_KEYS.get(key);
    within.name = common ?? fold(key);
    return common || IDENTIFIER.test(key) ? key : this.prose(key);
  }

  private word(text: string, { setting }: Container): string {
    return setting === 'schema' && SCHEMA_WORDS.has(text) ? text : this.prose(text);
  }

  private string(text: string, within: Container): string {
    if (within.setting !== 'format') return this.word(text, within);
    const { name } = within;
    if (HOLDS_ID.has(name) && WORDY.test(text)) return this.prose(text);
    if (HOLDS_CREDENTIAL.has(name) || (HOLDS_TOKEN.has(name) && TOKEN.test(text))) return text;
    if (!HOLDS_LINK.has(name) && !HOLDS_BYTES.has(name)) return this.prose(text);
    if (LINK.test(text)) return text;
    const [head, type = '', parameters = ''] = DATA_URL.exec(text) ?? [];
    if (head !== undefined) {
      if (MEDIA_TYPE.test(type)) return text;
      const payload = text.slice(head.length);
      const content = /;base64$/i.test(parameters)
        ? Buffer.from(payload, 'base64')
        : Buffer.from(decodePercents(payload));
      const edited = this.file(content, type);
      return edited === undefined ? text : `data:${type};base64,${edited}`;
    }
    const beside = this.membersOf(within);
    if (beside.get('type')?.is('text')) return this.prose(text);
    const stated = (beside.get('media_type') ?? beside.get('mimeType') ?? beside.get('mime_type'))?.string() ?? '';
    if (MEDIA_TYPE.test(stated)) return text;
    return BASE64.test(text) ? (this.file(Buffer.from(text, 'base64'), stated) ?? text) : this.prose(text);
  }

  /** The edited content in base64, if it is a text and has changed. */
  private file(content: Buffer, type: string): string | undefined {
    if (!TEXT_TYPE.test(type) && (!isUtf8Text(content) || content.toString('latin1', 0, 5) === '%PDF-'))
      return undefined;
    const before = textOfFile(content);
    const after = this.prose(before);
    return after === before ? undefined : Buffer.from(after).toString('base64');
  }

  /** JSON is read string by string, since an escape would hide a word, and an edit of the whole could cut one in two. */
  private prose(text: string): string {
    if (text === '' || this.visitor.skips?.(text)) return text;
    const inner = this.quotings < MAX_QUOTINGS && jsonIn(text);
    if (!inner) return this.visitor.text(text);
    const edited = new Walk(inner, this.visitor, this.quotings + 1).run('data', '');
    return edited === inner ? text : edited.text();
  }

  private membersOf(within: Container): ReadonlyMap<string, Json> {
    const { bytes } = this.value;
    const { start } = within;
    within.members ??= bytes[start] === OPEN_OBJECT ? Json.at(bytes, start).members() : new Map();
    return within.members;
  }
}

function settingIn({ setting, name }: Container): Setting {
  if (setting !== 'format') return setting;
  return HOLDS_DATA.has(name) ? 'data' : HOLDS_SCHEMA.has(name) ? 'schema' : 'format';
}
