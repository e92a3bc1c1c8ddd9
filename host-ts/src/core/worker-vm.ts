import { Worker } from 'node:worker_threads';
import { packageFile } from '../package-root.ts';
import { FairQueue } from './fair-queue.ts';
import type { VmName } from './vm.ts';

const MIB = 1024 * 1024;
const QUEUE_LIMITS = { total: { count: 4096, bytes: 64 * MIB }, eachCaller: { count: 1024, bytes: 32 * MIB } };

/** Too many documents are waiting to be admitted. The same request may succeed later. */
export class AdmissionBusy extends Error {
  override readonly name = 'AdmissionBusy';

  constructor() {
    super('Too many new flows and policies are waiting to be admitted; try again shortly');
  }
}

interface Job {
  line: Uint8Array;
  resolve(reply: Buffer): void;
  reject(error: unknown): void;
}

/** A VM on a thread of its own, which starts on first use and keeps the process alive only while it has work. */
export class WorkerVm {
  readonly #vm: VmName;
  readonly #script: string | URL;
  readonly #queue = new FairQueue<Job>(QUEUE_LIMITS);
  #worker: Worker | undefined;
  #running: Job | undefined;

  constructor(vm: VmName, script: string | URL = packageFile('dist', 'admission-worker.js')) {
    this.#vm = vm;
    this.#script = script;
  }

  handle(line: Uint8Array, caller: string): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (!this.#queue.add(caller, { line, resolve, reject })) throw new AdmissionBusy();
      if (!this.#running) this.#runNext();
    });
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    for (let job = this.#running; job; job = this.#queue.take()) job.reject(new Error('The core is closed'));
    this.#worker = this.#running = undefined;
    await worker?.terminate();
  }

  #runNext(): void {
    this.#running = this.#queue.take();
    if (!this.#running) {
      this.#worker?.unref();
      return;
    }
    this.#worker ??= this.#start();
    this.#worker.ref();
    this.#worker.postMessage(this.#running.line);
  }

  #start(): Worker {
    // Flags meant for the main script, such as --input-type, would break the worker.
    const worker = new Worker(this.#script, { workerData: this.#vm, execArgv: [] });
    const replace = (error: unknown) => {
      if (this.#worker !== worker) return;
      this.#worker = undefined;
      this.#running?.reject(error);
      this.#runNext();
    };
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
