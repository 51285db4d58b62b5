import { z } from 'zod';
import { ConfigFile } from './schema';

/** The config file's JSON Schema, for editors. */
export const configJsonSchema = (): object => ({
  title: 'landq.yaml',
  ...z.toJSONSchema(ConfigFile, {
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
  }),
});
