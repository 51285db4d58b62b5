import { deleteInSteps, insertOnce, type Sql } from '@landq/database';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** Signing a commit twice gives two commits, so every host uses the first signed object that was stored. */
    signedCommits: { queue: string; unsignedSha: string; object: string; createdAt: number };
  }
}

export async function findSignedCommit(
  db: Sql,
  queue: string,
  unsignedSha: string,
): Promise<string | undefined> {
  const row = await query(db)
    .selectFrom('signedCommits')
    .select('object')
    .where((eb) => eb.and({ queue, unsignedSha }))
    .executeTakeFirst();
  return row?.object;
}

/** Stores a signed commit object unless one is stored already, and returns the stored one. */
export async function storeSignedCommit(
  db: Sql,
  queue: string,
  unsignedSha: string,
  object: string,
): Promise<string> {
  const row = { queue, unsignedSha, object, createdAt: Date.now() };
  await insertOnce(db, query(db).insertInto('signedCommits').values(row));
  return (await findSignedCommit(db, queue, unsignedSha)) ?? object;
}

export const deleteOldSignedCommits = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db).deleteFrom('signedCommits').where('queue', '=', queue).where('createdAt', '<', before),
  );
