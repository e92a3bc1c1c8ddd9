import type { Provider } from './types.ts';

// A shorter key is a placeholder such as "ollama", which an honest answer may well contain.
const MIN_KEY_LENGTH_IN_ANSWERS = 16;
const REDACTED = '[redacted]';

/** For error text, where any echo of the key goes. */
export function redactError(text: string, { key }: Provider): string {
  return key ? text.replaceAll(key, REDACTED) : text;
}

export function redactAnswer(text: string, provider: Provider): string {
  return (provider.key?.length ?? 0) < MIN_KEY_LENGTH_IN_ANSWERS ? text : redactError(text, provider);
}

export function redactAnswerBytes(bytes: Buffer, provider: Provider): Buffer {
  return provider.key && bytes.includes(provider.key) ? Buffer.from(redactAnswer(bytes.toString(), provider)) : bytes;
}
