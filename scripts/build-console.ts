import { build } from 'esbuild';

export async function buildConsole(): Promise<void> {
  await build({
    entryPoints: { app: 'host-ts/console/src/main.tsx', index: 'host-ts/console/index.html' },
    outdir: 'dist/console',
    bundle: true,
    minify: true,
    loader: { '.html': 'copy' },
    target: 'es2023',
    logLevel: 'warning',
  });
}
