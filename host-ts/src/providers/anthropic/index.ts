import type { Adapter } from '../types.ts';

export const anthropic: Adapter = { credentials: (key) => ({ 'x-api-key': key }) };
