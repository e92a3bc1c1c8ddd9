import { expect, onTestFinished, test } from 'vitest';
import { Core } from '../core/core.ts';
import { VM_NAMES } from '../core/vm.ts';
import { packageFile } from '../package-root.ts';
import { checkFolder } from './check.ts';

test.each(VM_NAMES)("the project's own entries pass the gate on %s", async (vm) => {
  const core = await Core.create({ vm });
  onTestFinished(() => core.close());
  const { problems } = await checkFolder(core, packageFile('golden'));
  expect(problems).toEqual([]);
});
