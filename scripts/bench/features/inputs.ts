/** Inputs of any size that are the same in every run. */
import { ANSWER } from '../mock.ts';

export const listOf = <Item>(count: number, item: (at: number) => Item) =>
  Array.from({ length: count }, (_, at) => item(at));
export const recordOf = (count: number, entry: (at: number) => [string, unknown]) =>
  Object.fromEntries(listOf(count, entry));
export const linesOf = (count: number, line: (at: number) => object) =>
  listOf(count, (at) => `${JSON.stringify(line(at))}\n`).join('');

/** Words as frequent as those of real prose. */
export function prose(seed: number, bytes: number): string {
  let text = '';
  for (let draw = seed + 1; text.length < bytes; ) {
    draw = (draw * 48_271) % (2 ** 31 - 1);
    const word = Math.floor(20_000 ** (draw / 2 ** 31)).toString(26);
    text += `w${word.replace(/\d/g, (digit) => 'qrstuvwxyz'[+digit] as string)}s${draw % 17 ? '' : '.'} `;
  }
  return text;
}

/** Each node reads the one before it, and the first reads the input, `in`. */
export function chain(...steps: object[]) {
  const before = (at: number) => (at ? `n${at - 1}` : 'in');
  const nodes = recordOf(steps.length, (at) => [`n${at}`, { inputs: [before(at)], ...steps[at] }]);
  return ['flow', { in: { kind: 'input' }, ...nodes, out: { kind: 'output', inputs: [before(steps.length)] } }];
}

export const ask = (system: string) => ({ kind: 'llm', model: 'small', system });
export const asks = (count: number, plan = 0) =>
  chain(...listOf(count, (at) => ask(`Take step ${at} of plan ${plan}.`)));
export const mapOf = (max_items: number, step: object) => ({ kind: 'map', max_items, flow: chain(step) });

export const casesOf = (count: number) => linesOf(count, (at) => ({ text: prose(at, 200), expect: ANSWER }));

export const oneModel = (mock: string) => ({
  providers: { mock: { api: 'openai', base_url: `${mock}/v1` } },
  offers: [{ provider: 'mock', family: 'small', price_in: 0.1, price_out: 0.4 }],
});

/** A coding agent's history in Chat Completions. Every tenth result has an address. */
export const toolTurns = (count: number) => [
  { role: 'user', content: 'Find the fault.' },
  ...listOf(count, (at) => {
    const call = { name: 'read_file', arguments: JSON.stringify({ path: `src/module${at}.ts` }) };
    const content = prose(at, 300) + (at % 10 ? '' : `Ask ana${at}@example.com.`);
    return [
      {
        role: 'assistant',
        content: prose(count + at, 60),
        tool_calls: [{ id: `c${at}`, type: 'function', function: call }],
      },
      { role: 'tool', tool_call_id: `c${at}`, content },
    ];
  }).flat(),
];
