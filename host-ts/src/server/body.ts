import type { IncomingMessage } from 'node:http';
import { Failure, invalidRequest, quote } from '../errors.ts';
import { Json, type JsonType } from '../json/json.ts';

// As deep as 1 MiB can nest, so that a flow, policy or input that is too deep is refused by its reader, which names it.
const MAX_BODY_NESTING = 512 * 1024;

export function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const tooLarge = () => new Failure('request_too_large', `the request body is larger than ${limit} bytes`);
    if (Number(request.headers['content-length']) > limit) throw tooLarge();
    if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
      throw new Failure('invalid_request', 'the request body must not be compressed');
    }
    const parts: Buffer[] = [];
    let size = 0;
    request.on('data', (part: Buffer) => {
      size += part.length;
      if (size <= limit) parts.push(part);
      else if (size - part.length <= limit) reject(tooLarge());
    });
    request.on('end', () => resolve(parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)));
    request.on('error', () => reject(new Failure('cancelled', 'the client left')));
  });
}

/** The top-level members of a request. Taking one removes it, so what is left is what we do not know. */
export class Body {
  readonly members: Map<string, Json>;

  constructor(bytes: Buffer) {
    // `curl -d @file` sends the byte-order mark that some editors save.
    const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
    const json = Json.parse(text, MAX_BODY_NESTING);
    if (json.type !== 'object') throw new Failure('invalid_request', 'the request body must be a JSON object');
    this.members = json.members((key) => {
      throw new Failure('invalid_request', `the member ${quote(key)} appears twice`, { param: key.slice(0, 100) });
    });
  }

  /** A null member is absent. */
  take(name: string, type?: JsonType): Json | undefined {
    const value = this.peek(name, type);
    this.members.delete(name);
    return value;
  }

  peek(name: string, type?: JsonType): Json | undefined {
    const value = this.members.get(name)?.orAbsent();
    if (value && type && value.type !== type) throw invalidRequest(name, `must be of type ${type}, not ${value.type}`);
    return value;
  }

  require(name: string, type?: JsonType): Json {
    const value = this.take(name, type);
    if (!value) throw invalidRequest(name, 'is required');
    return value;
  }
}
