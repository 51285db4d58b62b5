import { encoderOf, flag, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

/** A standing order to land an open pull request whenever it is ready. */
const Columns = z.object({
  queue: z.string(),
  pull: z.number(),
  /** An order that has ended is kept, so that `autoLand` does not give it again. */
  isOn: flag,
  /** Who wrote `/land auto`. It is null for an order that `autoLand` gave. */
  askedBy: z.string().nullable(),
  priority: z.number().nullable(),
  /** Its latest request, and that request's head. */
  request: z.number().nullable(),
  sha: z.string().nullable(),
  /** The head and base that were last submitted or refused. */
  handled: z.string().nullable(),
});
export type AutoLandRow = z.output<typeof Columns>;
type AutoLandKey = Pick<AutoLandRow, 'queue' | 'pull'>;

declare module '../query' {
  interface Tables {
    autoLands: TableOf<typeof Columns>;
  }
}

const table = defineTable('autoLands', Columns);
const encode = encoderOf(Columns);

export const findAutoLand = (db: Sql, { queue, pull }: AutoLandKey): Promise<AutoLandRow | undefined> =>
  table.find(db, { queue, pull });

export const listAutoLands = (db: Sql, queue: string): Promise<AutoLandRow[]> =>
  readAll(Columns, table.select(db, { queue }));

export async function storeAutoLand(db: Sql, row: AutoLandRow): Promise<void> {
  await query(db).insertInto('autoLands').values(encode(row)).onDuplicateKeyUpdate(encode(row)).execute();
}

/** Lets the order submit the head of this request again, once the request has ended. */
export const rearmAutoLand = (db: Sql, { queue, pull }: AutoLandKey, request: number): Promise<void> =>
  table.update(db, { queue, pull, request }, { handled: null });

export const deleteAutoLand = (db: Sql, { queue, pull }: AutoLandKey): Promise<void> =>
  table.delete(db, { queue, pull });
