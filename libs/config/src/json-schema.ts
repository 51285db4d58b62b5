import { z } from 'zod';
import { ConfigFile } from './schema';

type Schema = z.core.JSONSchema.JSONSchema;

const wholeSchema = (): Schema =>
  z.toJSONSchema(ConfigFile, {
    // The draft that YAML language servers know best.
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    // landq reads every scalar as text, but an editor takes `3.10` for a number and `true` for a flag.
    override({ zodSchema: { _zod }, jsonSchema }) {
      if (_zod.def.type === 'pipe' && _zod.def.out._zod.def.type === 'boolean') {
        Object.assign(jsonSchema, {
          type: ['boolean', 'string'],
          enum: [true, false, 'yes', 'no', 'on', 'off'],
        });
      } else if (_zod.def.type === 'string')
        Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
    },
  });

/** A key that is needed may stand in `defaults` or in the queue, so an editor must demand it in neither. */
function relax(schema: Schema): void {
  delete schema.required;
  for (const section of Object.values(schema.properties ?? {})) delete (section as Schema).required;
}

/** The config file's JSON Schema, for editors. */
export function configJsonSchema(): object {
  const schema = wholeSchema();
  const queue = (schema.properties?.queues as Schema).additionalProperties as Schema;
  relax(queue);
  const defaults = { ...queue, description: 'Keys that every queue inherits, and may override' };
  return { title: 'landq.yaml', ...schema, properties: { ...schema.properties, defaults } };
}
