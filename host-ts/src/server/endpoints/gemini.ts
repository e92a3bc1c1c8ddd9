import type { Endpoint } from '../endpoint.ts';

export const geminiEndpoints: Endpoint[] = [];
