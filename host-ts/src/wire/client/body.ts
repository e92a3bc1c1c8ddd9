import { Failure, quote } from '../../base/errors.ts';
import { Json } from '../../base/json/json.ts';
import { Fields } from './fields.ts';

/** The top-level members of a request. */
export class Body extends Fields {
  constructor(bytes: Buffer, nesting?: number) {
    // `curl -d @file` sends the byte-order mark that some editors save.
    const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
    const json = Json.parse(text, nesting);
    if (json.type !== 'object') throw new Failure('invalid_request', 'the request body must be a JSON object');
    super(json, '', '', -1, json.members(refuseRepeat));
  }
}

function refuseRepeat(key: string): never {
  throw new Failure('invalid_request', `the member ${quote(key)} appears twice`, { param: key.slice(0, 100) });
}
