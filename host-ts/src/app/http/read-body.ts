import type { IncomingMessage } from 'node:http';
import { Failure } from '../../base/errors.ts';
import { freeBytes, joinAndFree } from '../../base/free-bytes.ts';
import { BYTES_PER_VALUE, work } from '../../base/json/work.ts';
import type { Soon } from '../../base/soon.ts';
import type { Cancellation } from '../../base/time/cancellation.ts';
import type { Clock } from '../../base/time/clock.ts';
import { QUICK_BYTES, type Share } from '../../gateway/limits/share.ts';
import { Body, refuseManyValues } from '../../wire/client/body.ts';
import { decodeBody } from './decode-body.ts';

/** How long a large body may wait for room before it is read. */
export const ROOM_WAIT_MS = 5000;
/** An upload must bring `LEAST_BYTES` in each such time. */
export const UPLOAD_STALL_MS = 10_000;
const LEAST_BYTES = 8 * 1024;
/** From here on a body is given its room when it is announced, so that uploads cannot all fail half way. */
const RESERVED_BYTES = 256 * 1024;
// The body, its form in our protocol, and its form in the provider's.
const COPIES = 3;
// What one more Buffer takes, since a body may come a byte at a time.
const PART_BYTES = 256;

/** With its place in the whole that the parts are joined into. */
const memoryOfPart = (bytes: number) => 2 * bytes + PART_BYTES;

export interface Upload {
  request: IncomingMessage;
  limit: number;
  share: Share;
  clock: Clock;
  cancellation: Cancellation;
}

const tooLarge = (limit: number) =>
  new Failure('request_too_large', `the request body is larger than ${limit} bytes (limits.body_bytes)`);

/** The limit and the share count a compressed body both as it was sent and as it is decoded. */
export function readBytes(upload: Upload): Soon<Buffer> {
  const { request, limit, share } = upload;
  const announced = Number(request.headers['content-length'] ?? 0);
  if (announced > limit) throw tooLarge(limit);
  const sent = announced < RESERVED_BYTES ? receiveSmall(upload, announced) : receiveLarge(upload, announced);
  const coding = request.headers['content-encoding'];
  if (!coding) return sent;
  return Promise.resolve(sent).then(async (encoded) => {
    let held = 0;
    const body = await decodeBody(encoded, coding, (bytes, size) => {
      if (size > limit) throw tooLarge(limit);
      share.hold(memoryOfPart(bytes));
      held += memoryOfPart(bytes);
    });
    share.release(held - body.length);
    return body;
  });
}

/** Counts the values of a body, any of which a converter may turn into an object. */
export function parseBody(bytes: Buffer, nesting: number, share: Share): Body {
  const before = work.bytesMade;
  const body = bytes.length < QUICK_BYTES ? new Body(bytes, nesting) : share.run(() => new Body(bytes, nesting));
  const memory = work.bytesMade - before;
  refuseManyValues(memory / BYTES_PER_VALUE);
  share.hold(memory);
  return body;
}

/** Most bodies came with their headers, and need no listener or timer. */
function receiveSmall(upload: Upload, size: number): Soon<Buffer> {
  const { request, share } = upload;
  if (size === 0 || request.readableLength < size || request.destroyed) return receive(upload);
  share.hold(size);
  return request.read();
}

async function receiveLarge(upload: Upload, size: number): Promise<Buffer> {
  const { share, clock, cancellation } = upload;
  const needed = COPIES * size;
  if (share.fits(needed) || share.isTooLarge(needed)) share.hold(size);
  else {
    const patience = cancellation.withTimeout(clock, ROOM_WAIT_MS, () => share.refusalOf(needed));
    await share.holdWhenFree(size, needed, patience).finally(() => patience.release());
  }
  return receive(upload, Buffer.allocUnsafe(size));
}

/** `whole` is room that is held already. Without it, bytes are held as they come. */
function receive({ request, limit, share, clock }: Upload, whole?: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const clientLeft = () => new Failure('cancelled', 'the client left');
    // It may have left while it waited, and then no event is to come.
    if (request.destroyed) throw clientLeft();
    const parts: Buffer[] = [];
    let size = 0;
    let stopWatching: (() => void) | undefined;
    const fail = (failure: unknown) => {
      stopWatching?.();
      request.off('data', collect).off('end', finish);
      for (const unused of whole ? [whole] : parts.splice(0)) freeBytes(unused);
      whole = undefined;
      reject(failure);
    };
    const leave = () => fail(clientLeft());
    const collect = (part: Buffer) => {
      try {
        if (size + part.length > limit) throw tooLarge(limit);
        if (whole) part.copy(whole, size);
        else {
          share.hold(memoryOfPart(part.length));
          parts.push(part);
        }
        size += part.length;
        if (whole) freeBytes(part);
      } catch (failure) {
        fail(failure);
      }
    };
    const finish = () => {
      stopWatching?.();
      request.off('error', leave);
      if (!whole) share.release(size + parts.length * PART_BYTES);
      resolve(whole ?? (parts.length === 1 ? (parts[0] as Buffer) : joinAndFree(parts.splice(0))));
    };
    const watch = (sizeBefore: number) => {
      stopWatching = clock.after(UPLOAD_STALL_MS, () =>
        size - sizeBefore < LEAST_BYTES ? fail(stalled()) : watch(size),
      );
    };
    watch(0);
    request.on('data', collect).on('end', finish).on('error', leave);
  });
}

function stalled(): Failure {
  const message = `the request body stalled: fewer than ${LEAST_BYTES} bytes of it came in ${UPLOAD_STALL_MS} ms`;
  return new Failure('request_timeout', message);
}
