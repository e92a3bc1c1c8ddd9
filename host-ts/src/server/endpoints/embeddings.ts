import type { Endpoint } from '../endpoint.ts';

export const embeddingEndpoints: Endpoint[] = [];
