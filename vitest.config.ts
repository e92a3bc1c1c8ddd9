import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{host-ts,conformance,scripts,core-lua}/**/*.test.ts'],
    // The CLI and the admission worker run from dist/, so tests need a fresh build.
    globalSetup: ['scripts/build-before-tests.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
