/**
 * Counts what reading and writing JSON costs, here and not in each reader, so that no converter can forget to.
 * The counts are global because only synchronous code adds to them: a caller reads them before and after its own stretch.
 */
import { Failure } from '../errors.ts';

/** A step is about the time of walking over one byte. A value that is listed or written is soon an object in a converter. */
export const STEPS_PER_VALUE = 200;
/** Decoding is native, and quicker than walking. */
export const BYTES_PER_DECODING_STEP = 8;
/** Noting a value on a tape, or passing it there. */
export const STEPS_PER_ENTRY = 8;
export const BYTES_PER_ENTRY = 16;
/** About what a value takes in memory once it is listed or decoded, beside its text. */
export const BYTES_PER_VALUE = 48 + BYTES_PER_ENTRY;
export const BYTES_PER_NUMBER = 11;
/** What goes with one written text, such as a converted message: its Buffer, its span and what is known of it. */
export const BYTES_PER_TEXT = 512;

export const work = {
  /** What the code that runs just now may still take. */
  stepsLeft: Number.POSITIVE_INFINITY,
  /** The memory of all that has been written or parsed. It only grows. */
  bytesMade: 0,
};

export function spend(steps: number): void {
  work.stepsLeft -= steps;
  if (work.stepsLeft < 0) throw tooIntricate();
}

function tooIntricate(): Failure {
  const message =
    'the request takes too much work to read: it has too many JSON values or escapes, or nests large ones too deeply';
  return new Failure('invalid_request', message, { limit: 'work', isFinal: true });
}
