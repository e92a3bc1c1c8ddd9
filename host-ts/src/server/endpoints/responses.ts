import type { Endpoint } from '../endpoint.ts';

export const responsesEndpoints: Endpoint[] = [];
