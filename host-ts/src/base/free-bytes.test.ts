import { expect, test } from 'vitest';
import { freeBytes } from './free-bytes.ts';

test('a buffer that has its memory to itself is emptied', () => {
  const own = Buffer.alloc(64 * 1024, 1);
  freeBytes(own);
  expect(own.buffer.byteLength).toBe(0);
});

test('a part of a buffer is left alone, since the rest may be in use', () => {
  const whole = Buffer.alloc(64 * 1024, 1);
  freeBytes(whole.subarray(1));
  expect(whole.equals(Buffer.alloc(64 * 1024, 1))).toBe(true);
});
