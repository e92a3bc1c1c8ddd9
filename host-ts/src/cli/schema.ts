import { Core } from '../core/core.ts';
import { jsonSchemas, type SchemaName } from '../schemas/index.ts';
import { printJson } from './report.ts';

export async function schema(name: SchemaName): Promise<void> {
  const core = await Core.create();
  printJson((await jsonSchemas(core).finally(() => core.close()))[name]);
}
