import type { Endpoint } from '../endpoint.ts';

export const decisionEndpoints: Endpoint[] = [];
