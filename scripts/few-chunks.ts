import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const GATEWAY = resolve('host-ts/src/app/config/open.ts');
/** What is loaded late from these places is used only beside a gateway. */
const BESIDE_THE_GATEWAY =
  /host-ts.src.((wire|upstream|flow|gateway|ops|app)\b|authoring.check|tools.cli.(check|run|eval|fit|explain)\b)/;

/**
 * esbuild makes a chunk for each set of lazy modules that share some code, which cut the gateway into about 80 files
 * and took a fifth of its start-up. Lazy modules that all import the whole gateway leave it in a few.
 */
export const fewChunks: Plugin = {
  name: 'few-chunks',
  setup(bundle) {
    bundle.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) => {
      const file = resolve(resolveDir, path);
      return kind === 'dynamic-import' && BESIDE_THE_GATEWAY.test(file) ? { path: file, namespace: 'lazy' } : undefined;
    });
    bundle.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => {
      // `export *` leaves out the default, which is what a stock plugin has.
      const exported = /^export default/m.test(readFileSync(path, 'utf8')) ? ['*', '{ default }'] : ['*'];
      const exports = exported.map((names) => `export ${names} from ${JSON.stringify(path)};`);
      return { contents: `import ${JSON.stringify(GATEWAY)}; ${exports.join(' ')}`, resolveDir: dirname(path) };
    });
  },
};
