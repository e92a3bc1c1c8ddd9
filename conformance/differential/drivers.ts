import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { Core } from '../../host-ts/src/core/core.ts';
import { createVm, type LuaVm, type VmName } from '../../host-ts/src/core/vm.ts';
import { handleOnHost } from '../../host-ts/src/driver/host-driver.ts';
import type { Members } from '../generators/scalars.ts';

export type Reply = Members & { ok: boolean; error?: { code: string; node?: string; path?: string } };
type Request = Members | Buffer;

const toLine = (request: Request) => (Buffer.isBuffer(request) ? request : Buffer.from(JSON.stringify(request)));

/** A broken property, with the conformance case that shows it. */
export class Finding extends Error {
  readonly asCase: Members;

  constructor(message: string, request: Request, expect: object) {
    super(`${message}\n  request:  ${toLine(request)}\n  expected: ${JSON.stringify(expect)}`);
    if (!Buffer.isBuffer(request)) this.asCase = { request, expect };
    else if (isUtf8(request)) this.asCase = { line: request.toString(), expect };
    else this.asCase = { line_base64: request.toString('base64'), expect };
  }
}

/** What drivers must agree on: not the wording of an error, nor which fault of a value or line they meet first. */
function comparable(bytes: Buffer): Reply {
  // The sign of a zero score or parameter means nothing.
  const reply: Reply = JSON.parse(bytes.toString(), (_, value) => (value === 0 ? 0 : value));
  if (!reply.error) return reply;
  const { code, node, path } = reply.error;
  const isAdmission = code === 'invalid_policy' || code === 'invalid_flow';
  return { ...reply, error: { code, ...(node !== undefined && { node }), ...(isAdmission && path && { path }) } };
}

/** The Lua reference driver and the host, both in this process. */
export class Drivers {
  private readonly reference: LuaVm;
  private readonly core: Core;

  constructor(reference: LuaVm, core: Core) {
    this.reference = reference;
    this.core = core;
  }

  /** The host always admits on wasmoon, so a reference on fengari holds the two VMs together as well. */
  static async start(referenceVm: VmName): Promise<Drivers> {
    return new Drivers(await createVm(referenceVm), await Core.create());
  }

  /** The reply that both give, which must hold the members of `expect`. Throws a `Finding` otherwise. */
  async ask(request: Request, expect: Members = {}): Promise<Reply> {
    const line = toLine(request);
    const reference = comparable(this.reference.handle(line));
    const host = comparable(await handleOnHost(this.core, line));
    for (const [driver, reply] of Object.entries({ reference, host })) {
      const isWrong = Object.entries(expect).some(([member, wanted]) => !isDeepStrictEqual(reply[member], wanted));
      if (isWrong || reply.error?.code === 'internal')
        throw new Finding(`the ${driver} replied ${JSON.stringify(reply)}`, request, { ok: reference.ok, ...expect });
    }
    if (!isDeepStrictEqual(host, reference))
      throw new Finding(`only the host replied ${JSON.stringify(host)}`, request, reference);
    return reference;
  }

  close(): Promise<void> {
    return this.core.close();
  }
}
