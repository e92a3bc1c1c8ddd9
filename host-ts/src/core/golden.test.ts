import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { Json } from '../json/json.ts';
import { packageFile } from '../package-root.ts';
import { Core } from './core.ts';
import { VM_NAMES } from './vm.ts';

const entries = readdirSync(packageFile('golden'), { recursive: true })
  .filter((file) => file.endsWith('.json'))
  .map((file) => [file, readFileSync(packageFile('golden', file), 'utf8')]);

describe.each(VM_NAMES)('locked encodings on %s', async (vm) => {
  const core = await Core.create({ vm });
  afterAll(() => core.close());

  test.each(entries)('%s', async (_, text) => {
    const { kind, fields = {}, encoding, fingerprint, identity } = JSON.parse(text);
    const bytes = Json.parse(text).get('document').raw();
    const admitted = await (kind === 'flow' ? core.admitFlow(bytes, fields) : core.admitTerm(bytes, fields));
    expect(admitted).toMatchObject({ ok: true, encoding, fingerprint, identity });
  });
});
