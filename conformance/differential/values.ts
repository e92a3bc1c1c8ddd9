/** A value comes out of any chain of value-preserving nodes as it went in. */
import fc from 'fast-check';
import { wire } from '../generators/flows.ts';
import { value } from '../generators/json-text.ts';
import type { Draft } from '../generators/nodes.ts';
import type { Members } from '../generators/scalars.ts';
import { property } from './property.ts';

const policy = ['policy', ['top'], ['zero'], ['argmax'], ['id'], ['always', { action: 'abort' }]];
const model = { kind: 'llm', system: '', policy, output_format: 'json', on_error: 'input' };
const questions = { v: { type: 'noul', instructions: 'Keep it?' } };
const data = (node: Members, reach: number[]): Draft => ({ node: { kind: 'data', ...node }, reach });
const modelSays = (text: string): Draft => ({ node: model, reach: [0], reply: { text } });

/** Each passes on the record map that it is given, of which `written` is a spelling. */
const HOPS: Record<string, (written: string) => Draft[]> = {
  union: () => [modelSays('{}'), data({ operation: 'union' }, [0, 1])],
  overlay: () => [data({ operation: 'overlay' }, [0, 0])],
  'rejected overlay': () => [modelSays('{"v":0}'), data({ operation: 'overlay', only_shrink: true }, [1, 0])],
  select: () => [modelSays('{"v":{"k":"y"}}'), data({ operation: 'select', field: 'k', equals: 'y' }, [1, 0])],
  project: (written) => [modelSays(`{"in":${written}}`), data({ operation: 'project', path: ['in'] }, [0])],
  'fenced reply': (written) => [modelSays(`\`\`\`json\n${written}\n\`\`\``)],
  'failed data': () => [data({ operation: 'project', path: ['absent'], on_error: 'input' }, [0])],
  'failed llm': () => [modelSays('not JSON')],
  'failed decision': () => [
    { node: { kind: 'decision', policy, questions, on_error: 'input' }, reach: [0], reply: { error: 'timeout' } },
  ],
};
const LABELS = Array.from({ length: 12 }, (_, i) => `step ${i}`);

export const VALUES = property({
  name: 'a value survives any path unchanged',
  weight: 3,
  input: fc.tuple(value, fc.array(fc.constantFrom(...Object.keys(HOPS)), { maxLength: 4 })),
  floors: { respelled: 0.3, 'several hops': 0.3 },
  async check([{ written, compact }, hops], drivers) {
    const input = `{"v":${written}}`;
    const path = hops.flatMap((hop) => HOPS[hop]?.(input) ?? []);
    await drivers.ask({ op: 'run', ...wire(path, LABELS), input }, { ok: true, output: `{"v":${compact}}` });
    return { respelled: written !== compact, 'several hops': hops.length > 1 };
  },
});
