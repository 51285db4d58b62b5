import { forceIndex, type Sql, type Tx } from '@landq/database';
import { query } from '../query';
import { insertMoves } from './moves';

// A commit that a force push removed from the target is a row of `moves` with a negative version. No reader of
// moves asks for those versions, and they are never deleted.

const select = (db: Sql, queue: string) => query(db).selectFrom('moves').where('queue', '=', queue);

/** The caller must hold the queue's lock. */
export async function insertPurgedCommits(
  tx: Tx,
  queue: string,
  shas: string[],
  createdAt: number,
): Promise<void> {
  if (shas.length === 0) return;
  const lowest = await select(tx, queue).select('version').orderBy('version').limit(1).executeTakeFirst();
  const first = Math.min(lowest?.version ?? 0, 0) - 1;
  await insertMoves(
    tx,
    shas.map((sha, index) => ({ queue, version: first - index, batch: null, sha, scopes: [], createdAt })),
  );
}

export async function hasPurgedCommits(db: Sql, queue: string): Promise<boolean> {
  const row = await select(db, queue).select('version').where('version', '<', 0).limit(1).executeTakeFirst();
  return row !== undefined;
}

/** Returns those of the commits that were purged, or were the target's tip at a version up to `version`. */
export async function findOnceOnTarget(
  db: Sql,
  queue: string,
  shas: string[],
  version = 0,
): Promise<Set<string>> {
  if (shas.length === 0) return new Set();
  const rows = await query(db)
    .selectFrom(forceIndex('moves', 'by_sha'))
    .select('sha')
    .where('queue', '=', queue)
    .where('sha', 'in', shas)
    .where('version', '<=', version)
    .execute();
  return new Set(rows.map(({ sha }) => sha));
}
