import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Core } from '../core/core.ts';
import { createVm, type VmName } from '../core/vm.ts';
import { handleOnHost } from '../driver/host-driver.ts';

export async function driver({ impl }: { impl: 'host' | VmName }): Promise<void> {
  const target = impl === 'host' ? await Core.create() : await createVm(impl);
  // latin1 keeps each byte as it came, so that a driver can refuse bad UTF-8.
  for await (const text of createInterface({ input: process.stdin.setEncoding('latin1'), crlfDelay: Infinity })) {
    const line = Buffer.from(text, 'latin1');
    const reply = target instanceof Core ? await handleOnHost(target, line) : target.handle(line);
    if (!process.stdout.write(Buffer.concat([reply, Buffer.from('\n')]))) await once(process.stdout, 'drain');
  }
}
