import { deleteInSteps, flag, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll, readOne } from '../query';
import { defineTable } from '../table';

/** One step of the target: a batch that landed, or a direct push. */
const Columns = z.object({
  queue: z.string(),
  version: z.number(),
  /** Null for a direct push. */
  batch: z.number().nullable(),
  sha: z.string(),
  scopes: json(z.array(z.string())),
  /** Before this landing, the target was known to be green in its scopes. */
  onGreen: flag,
  createdAt: z.number(),
});
export type MoveRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    moves: TableOf<typeof Columns>;
  }
}

const table = defineTable('moves', Columns);

export const insertMoves = table.insert;

export const listMovesAfter = (db: Sql, queue: string, version: number): Promise<MoveRow[]> =>
  readAll(Columns, table.select(db, { queue }).where('version', '>', version).orderBy('version'));

/** The last `limit` moves up to `version`, newest first. */
export const listLatestMoves = (db: Sql, queue: string, version: number, limit: number): Promise<MoveRow[]> =>
  readAll(
    Columns,
    table.select(db, { queue }).where('version', '<=', version).orderBy('version', 'desc').limit(limit),
  );

export const findLastMoveTo = (db: Sql, queue: string, sha: string): Promise<MoveRow | undefined> =>
  readOne(Columns, table.select(db, { queue }).where('sha', '=', sha).orderBy('version', 'desc').limit(1));

export const findLastLandedMove = (db: Sql, queue: string): Promise<MoveRow | undefined> =>
  readOne(
    Columns,
    table.select(db, { queue }).where('batch', 'is not', null).orderBy('version', 'desc').limit(1),
  );

export const deleteOldMoves = (db: Sql, queue: string, before: number, belowVersion: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('moves')
      .where('queue', '=', queue)
      .where('createdAt', '<', before)
      .where('version', '<', belowVersion),
  );
