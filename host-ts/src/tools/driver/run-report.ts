import { toJson } from '../../base/json/write.ts';
import { billOf, hasStarted, type NodeRun } from '../../flow/node-run.ts';
import type { FlowRun } from '../../flow/scheduler.ts';
import { asJson, type Value } from '../../flow/values.ts';
import { isEnd } from '../../ir/plan-walk.ts';
import type { Sent } from './script-player.ts';

/** All but inputs and outputs, each map before its items, by places such as `map/3/label`. */
export function placedRuns(runs: readonly NodeRun[], prefix = ''): [place: string, run: NodeRun][] {
  return runs.flatMap((run): [string, NodeRun][] => {
    const place = prefix + run.node.label;
    const nested = (run.items ?? []).flatMap(({ nodes }, position) => placedRuns(nodes, `${place}/${position}/`));
    return isEnd(run.node) ? [] : [[place, run], ...nested];
  });
}

/** The times, costs, routes and events of a scripted run that is over. */
export function runReport(flow: FlowRun, sent: Sent, elapsedMs: number) {
  const started = placedRuns(flow.nodes).filter(([, run]) => hasStarted(run));
  const bill = billOf(flow.nodes);
  const routes = new Map<string, object>();
  const events: object[] = [];
  for (const [place, { status, call, forwardings, policyChoice: routing }] of started) {
    const state = sent.routingStates.get(place);
    const settled = status === 'cancelled' && !(call ?? forwardings) ? undefined : routing;
    if (state || settled) routes.set(place, { choice: settled?.choice, fallback: settled?.fallback, state });
    const event = sent.events.get(place);
    const ports = event && 'ports' in event ? event.ports : undefined;
    if (event)
      events.push({
        ...event,
        node: place,
        ports: ports && new Map(ports.map(({ name, value }) => [name, value.text()])),
      });
  }
  const remembered = started
    .filter(([, { node, status }]) => 'once' in node && node.once && status === 'ok')
    .filter(([, { policyChoice }]) => !policyChoice?.fallback)
    .map(([label, { value, policyChoice }]) => {
      const answer = policyChoice ? toJson(policyChoice.choice) : asJson(value as Value);
      return [label, answer.text()] as const;
    });
  return {
    elapsed_ms: elapsedMs,
    cost_usd: bill.hasUnknown ? null : bill.unrounded,
    known_cost_usd: bill.unrounded,
    timeline: new Map(started.map(([place, run]) => [place, timelineEntry(run)])),
    routes,
    remembered: remembered.length > 0 ? new Map(remembered) : undefined,
    events: events.length > 0 ? events : undefined,
    forwards: sent.forwards.size > 0 ? sent.forwards : undefined,
  };
}

function timelineEntry({ node, status, startedAt, finishedAt, failure, forwardings }: NodeRun) {
  const error = status === 'cancelled' ? undefined : failure?.code;
  const models = 'model' in node ? forwardings?.map(({ model }) => model) : undefined;
  return { status, start_ms: startedAt, finish_ms: finishedAt, error, models };
}
