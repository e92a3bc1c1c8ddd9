import { hash } from 'node:crypto';
import { DocumentCache, type Sized } from './document-cache.ts';
import { sizeFault } from './document-size.ts';
import { type Purpose, questionFor } from './questions.ts';
import type { AdmittedFlow, AdmittedTerm, Fields, Refusal, Sort } from './types.ts';
import { createVm, SelfReplacingVm, type VmName } from './vm.ts';
import { WorkerVm } from './worker-vm.ts';

export { AdmissionBusy } from './worker-vm.ts';

export type Admission<Admitted> = ({ ok: true; identity: string } & Admitted) | { ok: false; error: Refusal };

export interface NormalFlow {
  /** The normal form as a JSON document. */
  normal: Buffer;
  encoding: string;
  fingerprint: string;
}

const CACHE_LIMITS = { count: 4096, bytes: 32 * 1024 * 1024 };

/** The longest document that each VM usually admits in a few milliseconds. */
const INLINE_BYTES: Record<VmName, number> = { wasmoon: 4096, fengari: 128 };
/** A burst of small documents may hold the event loop this long; the rest of the burst goes to the worker. */
const INLINE_MS_PER_TURN = 10;

const CLOSING_BRACE = Buffer.from('}');

/** The Lua core behind a cache. A `fields` object must not change once it has been passed in. */
export class Core {
  readonly #cache = new DocumentCache(CACHE_LIMITS);
  readonly #inline: SelfReplacingVm;
  readonly #inlineBytes: number;
  readonly #worker: WorkerVm;
  #inlineMsThisTurn = 0;
  #isClosed = false;

  private constructor(vm: VmName) {
    this.#inline = new SelfReplacingVm(() => createVm(vm));
    this.#inlineBytes = INLINE_BYTES[vm];
    this.#worker = new WorkerVm(vm);
  }

  static async create({ vm = 'wasmoon' }: { vm?: VmName } = {}): Promise<Core> {
    const core = new Core(vm);
    await core.#inline.ready();
    return core;
  }

  /** `document` is valid JSON text. While it stays cached, the same bytes give the very same object. */
  admitFlow(document: Buffer, fields: Fields, caller = ''): Promise<Admission<AdmittedFlow>> {
    return this.#admit('flow', document, fields, caller);
  }

  admitTerm(document: Buffer, fields: Fields, sort?: Sort, caller = ''): Promise<Admission<AdmittedTerm>> {
    return this.#admit(sort ?? 'term', document, fields, caller);
  }

  normalizeFlow(document: Buffer, fields: Fields, caller = ''): Promise<Admission<NormalFlow>> {
    return this.#admit('normal', document, fields, caller);
  }

  /** One line of the driver protocol, uncached. */
  request(line: Buffer): Promise<Buffer> {
    return this.#send(line, line.length, '');
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cache.clear();
    await this.#worker.close();
  }

  #admit<Admitted>(purpose: Purpose, document: Buffer, fields: Fields, caller: string): Promise<Admission<Admitted>> {
    const question = questionFor(purpose, fields);
    const known = this.#cache.get<Admission<Admitted>>(question, document);
    if (known) return known;
    const tooLarge = sizeFault(document);
    if (tooLarge) return Promise.resolve(refuse(purpose, tooLarge));
    const line = Buffer.concat([Buffer.from(question.text), document, CLOSING_BRACE]);
    const work = this.#send(line, document.length, caller).then((reply) => readReply<Admitted>(purpose, reply));
    return this.#cache.add(question, document, work);
  }

  async #send(line: Buffer, size: number, caller: string): Promise<Buffer> {
    if (this.#isClosed) throw new Error('The core is closed');
    while (size <= this.#inlineBytes && this.#inlineMsThisTurn < INLINE_MS_PER_TURN) {
      const start = performance.now();
      const reply = this.#inline.handleNow(line);
      if (reply) {
        this.#chargeTurn(performance.now() - start);
        return reply;
      }
      await this.#inline.ready();
    }
    return this.#worker.handle(line, caller);
  }

  #chargeTurn(ms: number): void {
    if (this.#inlineMsThisTurn === 0) {
      setImmediate(() => {
        this.#inlineMsThisTurn = 0;
      });
    }
    this.#inlineMsThisTurn += ms;
  }
}

function refuse(purpose: Purpose, message: string): { ok: false; error: Refusal } {
  const code = purpose === 'flow' || purpose === 'normal' ? 'invalid_flow' : 'invalid_policy';
  return { ok: false, error: { code, message, path: '', faults: [{ message, path: '' }] } };
}

function readReply<Admitted>(purpose: Purpose, bytes: Buffer): Sized<Admission<Admitted>> {
  const reply = JSON.parse(bytes.toString());
  if (reply.ok) {
    reply.identity = hash('sha256', reply.encoding);
    if (purpose === 'normal') reply.normal = normalFormIn(bytes);
  } else if (reply.error.code === 'internal') {
    throw new Error(`The Lua core failed: ${reply.error.message}`);
  }
  // JSON that the core will not read, such as nesting past its limit, is the document's fault too.
  const value = reply.error?.code === 'bad_request' ? refuse(purpose, reply.error.message) : reply;
  return { value, bytes: bytes.length };
}

/** Parsing would reorder labels that look like integers, so the member is cut from the reply's text. */
function normalFormIn(reply: Buffer): Buffer {
  const marker = '"normal":';
  return reply.subarray(reply.indexOf(marker) + marker.length, -1);
}
