import { billOf, type NodeRun } from '../flow/node-run.ts';
import type { FlowRun } from '../flow/scheduler.ts';
import { Bill } from '../router/cost.ts';
import type { CallTrace } from '../router/trace.ts';
import { Cancellation } from '../time/cancellation.ts';
import type { Program } from './programs.ts';
import type { Caller } from './settings.ts';

/** One request to the gateway, with what has been done for it so far. */
export class Job {
  readonly cancellation = new Cancellation();
  caller: Caller = {};
  onProgress: ((run: NodeRun) => void) | undefined;
  /** Set for a single model call. */
  call: CallTrace | undefined;
  /** Set for a flow. */
  flow: { program: Program; run: FlowRun } | undefined;

  get bill(): Bill {
    return this.flow ? billOf(this.flow.run.nodes) : (this.call?.bill ?? new Bill());
  }

  /** Names the caller where work is shared out fairly. */
  get callerId(): string | undefined {
    return this.caller.token_id ?? this.caller.user_id;
  }
}
