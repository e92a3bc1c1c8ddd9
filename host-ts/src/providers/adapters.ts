import { anthropic } from './anthropic/index.ts';
import { gemini } from './gemini/index.ts';
import { openai } from './openai/index.ts';
import { systemone } from './systemone/index.ts';

/** By the `api` of a provider's configuration. */
export const ADAPTERS = { openai, anthropic, gemini, systemone };

export type Api = keyof typeof ADAPTERS;
