import { messageOf } from '@landq/faults';
import type { Generated } from 'kysely';
import { z } from 'zod';

/** A BOOLEAN column, which MySQL returns as 0 or 1. */
export const flag = z.codec(z.custom<0 | 1 | boolean>(), z.boolean(), {
  decode: Boolean,
  encode: (value) => value,
});

/** JSON in a TEXT column. The JSON types of MariaDB and MySQL differ in depth, key order and what they accept. */
export const json = <Value extends z.ZodType>(value: Value): z.ZodCodec<z.ZodString, Value> =>
  z.codec(z.string(), value, {
    decode(text, { issues }) {
      try {
        return JSON.parse(text);
      } catch (error) {
        // As an issue, the error gets the column's name.
        issues.push({ code: 'custom', input: text, message: messageOf(error) });
        return z.NEVER;
      }
    },
    encode: (parsed) => JSON.stringify(parsed),
  });

/** Kysely's view of a table. An insert may leave out the `Defaulted` columns, and those that allow NULL. */
export type TableOf<Columns extends z.ZodObject, Defaulted extends keyof z.input<Columns> = never> = {
  [Name in keyof z.input<Columns>]: Name extends Defaulted
    ? Generated<z.input<Columns>[Name]>
    : z.input<Columns>[Name];
};

type Encoder<Columns extends z.ZodObject> = <Given extends Partial<z.output<Columns>>>(
  values: Given,
) => {
  [Name in keyof Given as Name & keyof z.input<Columns>]: z.input<Columns>[Name & keyof z.input<Columns>];
};

/** Returns a function that checks some of a row's values and converts them to what MySQL stores. */
export function encoderOf<Columns extends z.ZodObject>(columns: Columns): Encoder<Columns> {
  const partial = columns.partial();
  return ((values) => partial.encode(values)) as Encoder<Columns>;
}
