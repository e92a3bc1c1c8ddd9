import type { Adapter } from '../types.ts';

export const gemini: Adapter = { credentials: (key) => ({ 'x-goog-api-key': key }) };
