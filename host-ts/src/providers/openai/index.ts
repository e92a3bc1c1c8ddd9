import type { Adapter } from '../types.ts';
import * as chat from './chat.ts';

export const openai: Adapter = {
  credentials: (key) => ({ authorization: `Bearer ${key}` }),
  chat,
};
