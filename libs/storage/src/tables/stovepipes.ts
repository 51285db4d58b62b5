import { mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query } from '../query';
import { defineTable } from '../table';

/** Where stovepipe stands on one queue. Commit numbers refer to `target_commits`. */
const Columns = z.object({
  queue: z.string(),
  /** The target's commit as last seen. Its number is `lastCommit`. */
  head: z.string().nullable(),
  lastCommit: z.number(),
  /** The number of the first commit since the history was last rewritten. */
  since: z.number(),
  /** The number of the newest green commit from `since` on, or 0 if there is none. */
  floor: z.number(),
  /** The bookmark. After a rewrite it stays in the old history until the new one has a green commit. */
  green: z.string().nullable(),
  greenCommit: z.number(),
  /** Landings from this number on may not be part of `head` yet. */
  unseenLanding: z.number(),
  /** The commit that the `promote` branch was last moved to. */
  promoted: z.string().nullable(),
  /** Why the `promote` branch is not at the bookmark. */
  promoteNote: z.string().nullable(),
});
export type StovepipeRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    stovepipes: TableOf<typeof Columns, Exclude<keyof StovepipeRow, 'queue'>>;
  }
}

const table = defineTable('stovepipes', Columns);

/** Adds the queue's row. If it has one, the promotion is forgotten, since the config may now name another branch. */
export async function createOrResetStovepipe(db: Sql, queue: string): Promise<void> {
  await query(db)
    .insertInto('stovepipes')
    .values({ queue })
    .onDuplicateKeyUpdate({ promoted: null })
    .execute();
}

export const findStovepipe = (db: Sql, queue: string): Promise<StovepipeRow | undefined> =>
  table.find(db, { queue });

export const getStovepipe = async (db: Sql, queue: string): Promise<StovepipeRow> =>
  mustExist(await findStovepipe(db, queue), 'stovepipes', queue);

export const updateStovepipe = (db: Sql, queue: string, changes: Partial<StovepipeRow>): Promise<void> =>
  table.update(db, { queue }, changes);

/** Records how promoting `green` went, unless the bookmark has moved on. `note` is null if it succeeded. */
export const recordPromotion = (db: Sql, queue: string, green: string, note: string | null): Promise<void> =>
  table.update(db, { queue, green }, { promoted: note ? null : green, promoteNote: note });
