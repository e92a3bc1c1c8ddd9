import { rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { bundleLua } from './bundle-lua.ts';

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: { cli: 'host-ts/src/cli/main.ts', 'admission-worker': 'host-ts/src/core/admission-worker.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});
await writeFile('dist/flowir.lua', bundleLua());
