/** Builds the library so that it reads no file of its own, and an application can bundle it. */
import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { SHIPPED_FOLDERS, shippedFiles } from '../host-ts/src/base/shipped-files.ts';

const OWN_REQUIRE = 'createRequire(import.meta.url)';
/** They are loaded with `require`, which an application's bundler would not follow. */
const REQUIRED = ['wasmoon', 'fengari', 'undici', 'json-bigint'];
/** wasmoon cannot be handed its binary, so its function that fetches one is patched. package.json pins its version. */
const FETCHES_WASM = 'function Ra(a){';

/** An expression for the text. Importing the library would otherwise parse 2 MB of literals that few programs read. */
const packed = (text: string) => `gunzipSync(Buffer.from('${gzipSync(text).toString('base64')}', 'base64')).toString()`;

function embeddedFiles(folders: (keyof typeof SHIPPED_FOLDERS)[], worker: string): string {
  const readers = folders.map((folder) => {
    const texts = [...shippedFiles(folder)].map(([name, bytes]) => [name, `${bytes}`]);
    return `'${folder}': () => JSON.parse(${packed(JSON.stringify(texts))})`;
  });
  return `import { Worker } from 'node:worker_threads';
    import { gunzipSync } from 'node:zlib';
    const readers = { ${readers} };
    export const shippedFiles = (folder) => new Map(readers[folder]().map(([name, text]) => [name, Buffer.from(text)]));
    export const startAdmissionWorker = (options) => new Worker(${packed(worker)}, { ...options, eval: true });`;
}

const selfContained = (shipped: string): Plugin => ({
  name: 'self-contained',
  setup(bundle) {
    bundle.onLoad({ filter: /shipped-files\.ts$/ }, () => ({ contents: shipped }));
    bundle.onLoad({ filter: /wasmoon.dist.index\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!source.includes(FETCHES_WASM)) throw new Error('wasmoon has changed how it fetches its binary');
      return { contents: source.replace(FETCHES_WASM, '$&return Promise.resolve(require("./glue.wasm"));') };
    });
    // A plain `require` is one that esbuild follows.
    bundle.onLoad({ filter: /host-ts.src.*\.ts$/ }, async ({ path }) => {
      const source = (await readFile(path, 'utf8')).replace(/createRequire\(\s*import\.meta\.url,?\s*\)/g, OWN_REQUIRE);
      const contents = source.replace(`const require = ${OWN_REQUIRE};`, '').replaceAll(OWN_REQUIRE, 'require');
      return { contents, loader: 'ts' };
    });
  },
});

export async function buildLibrary(common: BuildOptions): Promise<void> {
  const options: BuildOptions = {
    ...common,
    external: common.external?.filter((name) => !REQUIRED.includes(name)),
    loader: { '.wasm': 'binary' },
    // With these wasmoon looks for its own folder, which it no longer needs.
    define: { __filename: 'process.execPath', location: 'undefined', document: 'undefined' },
  };
  const { outputFiles } = await build({
    ...options,
    entryPoints: ['host-ts/src/ir/lua/admission-worker.ts'],
    plugins: [selfContained(embeddedFiles(['core-lua/flowir'], ''))],
    format: 'cjs',
    splitting: false,
    banner: {},
    write: false,
  });
  const folders = Object.keys(SHIPPED_FOLDERS) as (keyof typeof SHIPPED_FOLDERS)[];
  await build({
    ...options,
    entryPoints: { index: 'host-ts/src/app/library/index.ts' },
    chunkNames: 'library/[name]-[hash]',
    plugins: [...(common.plugins ?? []), selfContained(embeddedFiles(folders, outputFiles?.[0]?.text ?? ''))],
    // Only Node's own modules are left to it, and a CommonJS bundle has no `import.meta.url`.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(process.execPath);",
    },
  });
}
