import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';
import { buildConsole } from './build-console.ts';
import { buildLibrary } from './build-library.ts';
import { bundleLua } from './bundle-lua.ts';
import { fewChunks } from './few-chunks.ts';
import { preparedReplies } from './prepare-replies.ts';

const { dependencies } = JSON.parse(await readFile('package.json', 'utf8')) as { dependencies: object };
// Finding and reading their hundreds of files took most of the start-up time, so these are bundled.
const NEEDED_AT_START = ['commander', 'yaml', 'zod', 'lru-cache', 'eventsource-parser', 'fastest-levenshtein'];

// The declarations are written by `npm run build` alone, so a test run leaves them.
for (const name of await readdir('dist').catch(() => []))
  if (name !== 'types') await rm(`dist/${name}`, { recursive: true });
const replies = await preparedReplies();
const common: BuildOptions = {
  outdir: 'dist',
  bundle: true,
  splitting: true,
  external: Object.keys(dependencies).filter((name) => !NEEDED_AT_START.includes(name)),
  // The CommonJS among them call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  plugins: [replies],
  minifyWhitespace: true,
  // A bundle has variables for its constants, which V8 would load at every use. This puts the numbers in their place.
  minifySyntax: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
};
const workers = {
  'admission-worker': 'host-ts/src/ir/lua/admission-worker.ts',
  'ledger-worker': 'host-ts/src/ops/ledger/worker/main.ts',
};
await Promise.all([
  build({ ...common, entryPoints: { cli: 'host-ts/src/tools/cli/main.ts' }, plugins: [replies, fewChunks] }),
  build({ ...common, entryPoints: workers, chunkNames: 'workers/[name]-[hash]' }),
  buildLibrary(common),
]);
await writeFile('dist/flowir.lua', bundleLua());
await buildConsole();
