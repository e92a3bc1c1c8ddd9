import type { NodeRun } from '../flow/node-run.ts';
import type { Job, RanFlow } from '../gateway/job.ts';
import type { AttemptRecord } from '../router/trace.ts';

export interface JobVisitor<Parent> {
  /** Returns the parent of what the node did. */
  node?(run: NodeRun, flow: RanFlow, parent: Parent): Parent;
  attempt(attempt: AttemptRecord, parent: Parent): void;
}

/** Visits once each node that started and each attempt, those of nested jobs too. */
export function walkJob<Parent>({ beside, call, flow }: Job, visitor: JobVisitor<Parent>, parent: Parent): void {
  for (const job of beside) walkJob(job, visitor, parent);
  if (call) for (const attempt of call.attempts) visitor.attempt(attempt, parent);
  if (!flow) return;
  for (const run of flow.run.nodes) {
    if (run.status === 'not_run' || run.node.kind === 'input' || run.node.kind === 'output') continue;
    const own = visitor.node ? visitor.node(run, flow, parent) : parent;
    for (const trace of [run.routing?.call, run.call])
      for (const attempt of trace?.attempts ?? []) visitor.attempt(attempt, own);
    for (const { work } of run.forwardings ?? []) if (work) walkJob(work as Job, visitor, own);
  }
}
