import type { Sql } from '@landq/database';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** The commits that a force push removed from the target. */
    purgedCommits: { queue: string; sha: string };
  }
}

const select = (db: Sql, queue: string) =>
  query(db).selectFrom('purgedCommits').select('sha').where('queue', '=', queue);

export async function insertPurgedCommits(db: Sql, queue: string, shas: string[]): Promise<void> {
  if (shas.length === 0) return;
  await query(db)
    .replaceInto('purgedCommits')
    .values(shas.map((sha) => ({ queue, sha })))
    .execute();
}

export async function deletePurgedCommits(db: Sql, queue: string): Promise<void> {
  await query(db).deleteFrom('purgedCommits').where('queue', '=', queue).execute();
}

export const hasPurgedCommits = async (db: Sql, queue: string): Promise<boolean> =>
  (await select(db, queue).limit(1).executeTakeFirst()) !== undefined;

/** Returns those of the commits that were purged. */
export async function findPurgedCommits(db: Sql, queue: string, shas: string[]): Promise<Set<string>> {
  if (shas.length === 0) return new Set();
  const rows = await select(db, queue).where('sha', 'in', shas).execute();
  return new Set(rows.map(({ sha }) => sha));
}
