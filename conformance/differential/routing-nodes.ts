/** The reference and the host evaluate routing nodes alike. */
import { callingRun, localRun } from '../generators/routing-nodes.ts';
import { property } from './property.ts';

export const ROUTING_NODES = [
  property({
    name: 'local routing nodes agree',
    weight: 8,
    input: localRun,
    floors: { accepted: 0.5, 'a test held': 0.25, blocked: 0.02 },
    async check(asked, drivers) {
      const { ok, events, error } = await drivers.ask(asked);
      return {
        accepted: ok,
        'a test held': JSON.stringify(events ?? []).includes('"true"'),
        blocked: error?.reason === 'blocked',
      };
    },
  }),
  property({
    name: 'calling routing nodes agree',
    weight: 6,
    input: callingRun,
    floors: { accepted: 0.2, 'moved on': 0.05, 'fell back': 0.05, failed: 0.2 },
    async check(asked, drivers) {
      const { ok, forwards, nodes, error } = await drivers.ask(asked);
      return {
        accepted: ok,
        'moved on': Object.values(forwards ?? {}).some((tries) => tries.length > 1),
        'fell back': Object.values(nodes ?? {}).includes('fallback'),
        failed: error?.code === 'node_failed',
      };
    },
  }),
];
