import type { Worker } from 'node:worker_threads';
import { startAdmissionWorker } from '../../base/shipped-files.ts';
import { FairQueue } from './fair-queue.ts';
import type { VmName } from './vm.ts';

const MIB = 1024 * 1024;
const QUEUE_LIMITS = { total: { count: 4096, bytes: 24 * MIB }, eachCaller: { count: 1024, bytes: 16 * MIB } };
/** A VM's memory never shrinks, so a thread that has had nothing to do for this long is ended. */
const IDLE_MS = 60_000;
/** A longer line can take over a hundred times its size, so its thread is ended as soon as it has no more to do. */
const BLOATING_BYTES = 128 * 1024;

/** Too many documents are waiting to be admitted. The same request may succeed later. */
export class AdmissionBusy extends Error {
  override readonly name = 'AdmissionBusy';

  constructor() {
    super('Too many new flows and policies are waiting to be admitted; try again shortly');
  }
}

/** A job held the worker past its time limit. */
export class TooCostly extends Error {
  override readonly name = 'TooCostly';

  constructor(limitMs: number) {
    super(`the document is too costly to admit: checking it took more than ${limitMs} ms`);
  }
}

interface Job {
  line: Uint8Array;
  caller: string;
  resolve(reply: Buffer): void;
  reject(error: unknown): void;
}

/** A VM on a thread of its own, which starts on first use and keeps the process alive only while it has work. */
export class WorkerVm {
  readonly #vm: VmName;
  readonly #timeLimitMs: number;
  readonly #startWorker: typeof startAdmissionWorker;
  readonly #queue = new FairQueue<Job>(QUEUE_LIMITS);
  #worker: Worker | undefined;
  #running: Job | undefined;
  #startedAt = 0;
  #isBloated = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(vm: VmName, timeLimitMs: number, startWorker = startAdmissionWorker) {
    this.#vm = vm;
    this.#timeLimitMs = timeLimitMs;
    this.#startWorker = startWorker;
  }

  handle(line: Uint8Array, caller: string): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (!this.#queue.add(caller, { line, caller, resolve, reject })) throw new AdmissionBusy();
      if (!this.#running) this.#runNext();
    });
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    clearTimeout(this.#timer);
    for (let job = this.#running; job; job = this.#queue.take()) job.reject(new Error('The core is closed'));
    this.#worker = this.#running = undefined;
    await worker?.terminate();
  }

  #runNext(): void {
    clearTimeout(this.#timer);
    if (this.#running) this.#queue.charge(this.#running.caller, performance.now() - this.#startedAt);
    this.#running = this.#queue.take();
    if (!this.#running) {
      this.#worker?.unref();
      if (this.#isBloated) void this.close();
      else this.#timer = setTimeout(() => void this.close(), IDLE_MS).unref();
      return;
    }
    this.#startedAt = performance.now();
    this.#worker ??= this.#start();
    const worker = this.#worker;
    this.#isBloated ||= this.#running.line.length > BLOATING_BYTES;
    worker.ref();
    worker.postMessage(this.#running.line);
    this.#timer = setTimeout(() => this.#replace(worker, new TooCostly(this.#timeLimitMs)), this.#timeLimitMs);
  }

  #replace(worker: Worker, error: unknown): void {
    if (this.#worker !== worker) return;
    this.#worker = undefined;
    void worker.terminate();
    this.#running?.reject(error);
    this.#runNext();
  }

  #start(): Worker {
    this.#isBloated = false;
    // Flags meant for the main script, such as --input-type, would break the worker.
    const worker = this.#startWorker({ workerData: this.#vm, execArgv: [] });
    const replace = (error: unknown) => this.#replace(worker, error);
    return worker
      .on('message', (reply: Uint8Array) => {
        if (this.#worker !== worker) return;
        this.#running?.resolve(Buffer.from(reply.buffer, reply.byteOffset, reply.length));
        this.#runNext();
      })
      .on('error', replace)
      .on('exit', (code) => replace(new Error(`The admission worker exited with code ${code}`)));
  }
}
