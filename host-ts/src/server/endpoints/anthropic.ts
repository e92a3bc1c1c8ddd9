import type { Endpoint } from '../endpoint.ts';

export const anthropicEndpoints: Endpoint[] = [];
