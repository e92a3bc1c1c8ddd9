import type { Endpoint } from '../endpoint.ts';

export const compactEndpoints: Endpoint[] = [];
