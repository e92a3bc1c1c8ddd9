import { decodersOf, KNOWN_CODINGS } from '../../base/content-coding.ts';
import { Failure, quote } from '../../base/errors.ts';
import { freeBytes, joinAndFree } from '../../base/free-bytes.ts';

/**
 * Undoes a request's `Content-Encoding`. `admit` is told of each decoded piece, with the size of the body so far,
 * and stops the work by throwing.
 */
export async function decodeBody(
  encoded: Buffer,
  coding: string,
  admit: (bytes: number, size: number) => void,
): Promise<Buffer> {
  const decoders = decodersOf(coding);
  if (!decoders) {
    const message = `the Content-Encoding ${quote(coding)} is not supported; use one of ${KNOWN_CODINGS}, or none`;
    throw new Failure('unsupported_encoding', message);
  }
  let body = encoded;
  const parts: Buffer[] = [];
  try {
    for (const decoder of decoders) {
      let size = 0;
      for await (const part of decoder.end(body)) {
        size += part.length;
        admit(part.length, size);
        parts.push(part);
      }
      body = joinAndFree(parts.splice(0));
    }
    return body;
  } catch (error) {
    if (error instanceof Failure) throw error;
    const message = `the request body is not ${quote(coding)}, as its Content-Encoding says: ${(error as Error).message}`;
    throw new Failure('invalid_request', message);
  } finally {
    for (const decoder of decoders) decoder.destroy();
    parts.forEach(freeBytes);
  }
}
