import { coreModules, type LuaModules } from './lua-sources.ts';
import type { LuaVm } from './lua-vm.ts';

export const VM_NAMES = ['wasmoon', 'fengari'] as const;
export type VmName = (typeof VM_NAMES)[number];

/** Starts a VM whose `handle` is the module `HANDLER`. Only the chosen VM's package is loaded. */
export async function createVm(name: VmName, modules: LuaModules = coreModules()): Promise<LuaVm> {
  const { startVm } = await (name === 'wasmoon' ? import('./wasmoon-vm.ts') : import('./fengari-vm.ts'));
  return startVm(modules);
}

/** A VM that is started afresh after it fails, since a trap can leave its memory in any state. */
export class SelfReplacingVm {
  readonly #start: () => Promise<LuaVm>;
  #vm: LuaVm | undefined;
  #starting: Promise<void> | undefined;

  constructor(start: () => Promise<LuaVm>) {
    this.#start = start;
  }

  ready(): Promise<void> {
    this.#starting ??= this.#start().then(
      (vm) => {
        this.#vm = vm;
      },
      (error) => {
        this.#starting = undefined;
        throw error;
      },
    );
    return this.#starting;
  }

  /** The running VM's reply, or undefined until `ready` has resolved. */
  handleNow(line: Uint8Array): Buffer | undefined {
    try {
      return this.#vm?.handle(line);
    } catch (error) {
      this.#vm = this.#starting = undefined;
      throw error;
    }
  }
}
