import { configOf, policy, startGateway } from './gateway.ts';
import { choices, completion, mockProvider } from './mock-provider.ts';

/** A gateway before a chat provider `main` and a decision provider `judge`. */
export async function flowGateway({
  answer = () => completion('ok'),
  verdict = () => choices({ q: 'yes' }),
  runtime,
} = {}) {
  const [main, judge] = await Promise.all([mockProvider(answer), mockProvider(verdict)]);
  return { main, judge, ...(await startGateway(configOf({ main, judge }), { runtime })) };
}

export const CHOICE = { type: 'choice', instructions: 'Is it?', criteria: { yes: 'It is', no: 'It is not' } };
export const decision = (inputs, options = {}) => ({
  kind: 'decision',
  policy: policy(),
  questions: { q: CHOICE },
  inputs,
  ...options,
});
export const data = (operation, inputs, options = {}) => ({ kind: 'data', operation, inputs, ...options });
export const contentOf = ({ body }) => body.choices?.[0].message.content ?? body.error;
export const traceOf = ({ body }, label) =>
  body.x_router.decision_trace.flow_nodes.find((node) => node.label === label);
