/** Programs that run to their end in a scratch folder. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { packageFile } from '../../../host-ts/src/base/package-root.ts';
import type { Cost } from './row.ts';

export const CLI = packageFile('host-ts', 'bin', 'flowir.js');

export interface Program {
  /** Those of `node`. */
  args: string[];
  /** Its output must hold this, so that a quick failure cannot pass for speed. */
  expect: string;
  input?: string;
  env?: Record<string, string>;
}

/** By name. What is not a text is written as JSON. */
export type Files = Record<string, unknown>;

export const cli = (line: string, expect: string): Program => ({ args: [CLI, ...line.split(' ')], expect });

/** Runs the programs in turn, and gives what the last one used, with its child processes. */
export async function inScratch(files: Files, ...programs: Program[]): Promise<Cost & { output: string }> {
  const cwd = mkdtempSync(join(tmpdir(), 'flowir-bench-'));
  const usageFile = join(cwd, 'usage');
  const probe = {
    NODE_OPTIONS: `--import ${new URL('usage-probe.mjs', import.meta.url)}`,
    BENCH_USAGE_FILE: usageFile,
  };
  try {
    for (const [name, content] of Object.entries(files))
      writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content, null, 1));
    let output = '';
    for (const { args, expect, input, env } of programs) {
      writeFileSync(usageFile, '');
      const child = spawn(process.execPath, args, { cwd, env: { PATH: process.env.PATH, ...probe, ...env } });
      child.stdin.on('error', () => {}).end(input);
      const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
      output = stdout;
      if (!output.includes(expect)) throw new Error(`no "${expect}" in: ${(output + stderr).slice(-400)}`);
    }
    const notes = readFileSync(usageFile, 'utf8').trim().split('\n');
    const lines = [...new Map(notes.map((line) => [line.split(' ')[0], line])).values()];
    const total = (column: number) => lines.reduce((sum, line) => sum + Number(line.split(' ')[column]), 0);
    return { cpuMs: total(1), memoryMb: total(2), output };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

export async function bareNodeMs(): Promise<number> {
  const once = async () => (await inScratch({}, { args: ['-e', ''], expect: '' })).cpuMs;
  return Math.min(await once(), await once(), await once());
}
