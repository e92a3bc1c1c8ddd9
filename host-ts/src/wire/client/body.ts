import { Failure, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { Fields } from './fields.ts';

const MAX_VALUES = 2_000_000;

/** The top-level members of a request. */
export class Body extends Fields {
  constructor(bytes: Buffer, nesting?: number) {
    // `curl -d @file` sends the byte-order mark that some editors save.
    const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
    const json = Json.parse(text, nesting, refuseManyValues);
    if (json.type !== 'object') throw new Failure('invalid_request', 'the request body must be a JSON object');
    super(json, '', '', -1, json.members(refuseRepeat));
  }
}

export function refuseManyValues(count: number): void {
  if (count > MAX_VALUES)
    throw new Failure('invalid_request', `the request body has more than ${MAX_VALUES} JSON values`);
}

function refuseRepeat(key: string): never {
  throw new Failure('invalid_request', `the member ${quote(key)} appears twice`, { param: key.slice(0, 100) });
}
