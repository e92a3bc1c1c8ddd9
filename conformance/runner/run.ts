import { availableParallelism } from 'node:os';
import type { Case } from './cases.ts';
import { mismatch, preview } from './compare.ts';
import { DriverFault, DriverProcess, type Reply } from './driver-process.ts';
import type { Driver } from './drivers.ts';
import { KnownFailures } from './known-failures.ts';

export const DEFAULT_TIMEOUT_MS = 30_000;
const LEAST_START_UP_MS = 15_000;
const HELLO = Buffer.from('{"op":"hello"}');

export type Status = 'passed' | 'failed' | 'known-failure' | 'unexpected-pass';

export interface Result {
  name: string;
  op: string;
  place: string;
  status: Status;
  /** Absent for a pass, and for a case that never ran. */
  message?: string;
  ms: number;
}

export interface DriverRun {
  driver: string;
  /** Why the driver could not be started. The cases that it left are failed. */
  error?: string;
  results: Result[];
}

export interface RunOptions {
  timeout?: number;
  known?: KnownFailures;
}

interface Session {
  process: DriverProcess;
  greeting: Reply;
}

export const isFailure = ({ status }: Result) => status === 'failed' || status === 'unexpected-pass';

function reasonOf(error: unknown): string {
  if (error instanceof DriverFault) return error.message;
  throw error;
}

async function start(driver: Driver, timeout: number): Promise<Session> {
  const process = new DriverProcess(driver);
  return { process, greeting: await process.ask(HELLO, Math.max(timeout, LEAST_START_UP_MS)) };
}

/** A `hello` follows each request, so that a late extra line or a death is charged to the case that caused it. */
async function exchange({ process, greeting }: Session, line: Buffer, timeout: number): Promise<Reply> {
  const reply = await process.ask(line, timeout);
  const next = await process.ask(HELLO, timeout);
  if (next.ok === greeting.ok && next.protocol === greeting.protocol) return reply;
  process.stop();
  throw new DriverFault(`printed an extra line: ${preview(next)}`);
}

function verdict(problem: string | undefined, listedAt: string | undefined): Pick<Result, 'status' | 'message'> {
  if (problem) return { status: listedAt ? 'known-failure' : 'failed', message: problem };
  if (!listedAt) return { status: 'passed' };
  return { status: 'unexpected-pass', message: `passes, but is listed as a known failure; remove ${listedAt}` };
}

export async function runDriver(driver: Driver, cases: Case[], options: RunOptions = {}): Promise<DriverRun> {
  const { timeout = DEFAULT_TIMEOUT_MS, known = new KnownFailures() } = options;
  const results: Result[] = [];
  let session: Session | undefined;
  let error: string | undefined;
  for (const { name, op, place, line, expect } of cases) {
    try {
      if (!error) session ??= await start(driver, timeout);
    } catch (fault) {
      error = `cannot start: asked for hello, it ${reasonOf(fault)}`;
    }
    if (!session) {
      results.push({ name, op, place, status: 'failed', ms: 0 });
      continue;
    }
    const startedAt = performance.now();
    let problem: string | undefined;
    try {
      problem = mismatch(expect, await exchange(session, line, timeout));
    } catch (fault) {
      problem = `the driver ${reasonOf(fault)}`;
      session = undefined;
    }
    const ms = Math.round(performance.now() - startedAt);
    results.push({ name, op, place, ...verdict(problem, known.find(driver.name, name)?.place), ms });
  }
  session?.process.stop();
  return { driver: driver.name, error, results };
}

/** Runs as many drivers at once as there are cores: more would stretch each other's cases towards the time limit. */
export async function runDrivers(drivers: Driver[], cases: Case[], options: RunOptions = {}): Promise<DriverRun[]> {
  const runs: DriverRun[] = [];
  const queue = drivers.entries();
  const work = async () => {
    for (const [index, driver] of queue) runs[index] = await runDriver(driver, cases, options);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return runs;
}
