import type { Endpoint } from '../endpoint.ts';

export const authoringEndpoints: Endpoint[] = [];
