import { configSchema } from '../config/schema.ts';
import type { Core } from '../core/core.ts';
import type { JsonSchema } from '../diagram/types.ts';
import { routeLogicSchema } from '../dialects/route-logic/index.ts';
import { describe } from './description.ts';
import { pipelineSchema, schemaOfZod } from './dialects.ts';
import { flowSchema, mapValues, termDefinitions } from './ir.ts';

export { vocabularyOf } from './vocabulary.ts';

export type SchemaName = 'flow' | 'policy' | 'pipeline' | 'route-logic' | 'config';

/** Generated from the tables that do the checking, so they cannot drift from them. */
export async function jsonSchemas(core: Core): Promise<Record<SchemaName, JsonSchema>> {
  const description = await describe(core);
  const schemas = {
    flow: flowSchema(description),
    policy: { $ref: '#/$defs/Policy', $defs: termDefinitions(description) },
    pipeline: pipelineSchema(),
    'route-logic': schemaOfZod(routeLogicSchema),
    config: schemaOfZod(configSchema),
  };
  const titled = mapValues(schemas, (schema, name) => ({
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: `flowir ${name}`,
    ...schema,
  }));
  // This drops the bounds that a shape does not have.
  return JSON.parse(JSON.stringify(titled));
}
