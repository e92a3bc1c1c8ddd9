import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { SourceError } from '../config/source-error.ts';

const { version, description } = createRequire(import.meta.url)('#package') as { version: string; description: string };

const configOption = () =>
  new Option('-c, --config <file>', 'a YAML or JSON configuration; without one, providers come from the environment');
const luaOption = () =>
  new Option('--lua <vm>', 'the Lua VM that runs the core').choices(['wasmoon', 'fengari']).env('FLOWIR_LUA');

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('It must be a number from 0 to 65535.');
  return Number(text);
}

function parseTimeout(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a number from 1 to 999999999.');
  return Number(text);
}

// Each command is imported when it runs, so that none pays for the others' start-up.
const program = new Command('flowir')
  .description(description)
  .version(version)
  .showHelpAfterError('(add --help for usage)');

program
  .command('serve')
  .description('run the gateway')
  .addOption(configOption())
  .option('-p, --port <number>', 'the port; 0 picks a free one (default: 8080)', parsePort)
  .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
  .addOption(luaOption())
  .action(async (options) => (await import('./serve.ts')).serve(options));

program
  .command('run')
  .description("run a flow and print its result, each node's trace and the cost")
  .argument('<file>', 'the flow')
  .addOption(new Option('--input <json>', 'the typed input, as JSON').conflicts(['inputFile', 'text']))
  .addOption(new Option('--input-file <file>', 'a file with the typed input').conflicts('text'))
  .option('--text <text>', 'a user message')
  .option('--json', 'print the reply as the gateway would send it')
  .addOption(configOption())
  .addOption(luaOption())
  .action(async (file, options) => (await import('./run.ts')).run(file, options));

program
  .command('driver')
  .description('speak the driver protocol on standard input and output')
  .addOption(new Option('--impl <name>', 'the implementation').choices(['host', 'wasmoon', 'fengari']).default('host'))
  .action(async (options) => (await import('./driver.ts')).driver(options));

program
  .command('conformance')
  .description('run conformance cases against drivers and print the parity matrix')
  .option('--cases <path...>', '.jsonl files, or folders of them (default: the packaged cases)')
  .option('--driver <command...>', 'host, wasmoon, fengari or "[NAME=]COMMAND" (default: the first three)')
  .option('--filter <text...>', 'only cases whose name holds one of these texts')
  .option('--op <name...>', 'only cases of these operations')
  .option('--timeout <ms>', 'the time limit for each case (default: 30000)', parseTimeout)
  .option('--junit <file>', 'write the results as JUnit XML')
  .option('--json <file>', 'write the results as JSON')
  .option('--known-failures <file>', 'cases that must fail, one "[DRIVER: ]CASE" a line')
  .action(async (options) => (await import('./conformance.ts')).conformance(options));

const golden = program.command('golden').description('lock the identities of flows and policies');

golden
  .command('add')
  .description('lock documents as new entries; never overwrites one')
  .argument('<dir>', 'the folder of entries')
  .argument('<files...>', 'flows or policy terms, as JSON or YAML')
  .option('-c, --config <file>', 'a configuration that declares the fields they use')
  .addOption(luaOption())
  .action(async (dir, files, options) => (await import('./golden.ts')).add(dir, files, options));

golden
  .command('check')
  .description('fail if an entry no longer reproduces, or was edited or removed')
  .argument('<dir>', 'the folder of entries')
  .option('--base <ref>', 'trust the entries at this git ref (default: the commit that first added each)')
  .addOption(luaOption())
  .action(async (dir, options) => (await import('./golden.ts')).check(dir, options));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SourceError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
