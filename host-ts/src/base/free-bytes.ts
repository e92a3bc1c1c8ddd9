import { MessageChannel, type MessagePort } from 'node:worker_threads';

// A smaller buffer is not worth the call, and may be a slice of Node's pool.
const LEAST_BYTES = 16 * 1024;

let nowhere: MessagePort | undefined;

/**
 * Gives a buffer's memory back at once, and leaves it empty. Nothing else may be using it, such as a socket's write.
 * Otherwise dead buffers pile up until a collection, and make V8 start full ones.
 */
export function freeBytes({ buffer, length }: Buffer): void {
  if (length < LEAST_BYTES || length !== buffer.byteLength) return;
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  // What is transferred through a closed port is dropped.
  nowhere.postMessage(undefined, [buffer as ArrayBuffer]);
}

export function joinAndFree(parts: readonly Buffer[]): Buffer {
  const whole = Buffer.concat(parts);
  parts.forEach(freeBytes);
  return whole;
}
