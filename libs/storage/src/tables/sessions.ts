import { flag, insertOnce, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query } from '../query';
import { defineTable } from '../table';

/** A browser's session. It has the rights of the token or sign-in that it was made from, and ends when that does. */
const Columns = z.object({
  /** The hash of the sign-in code at first, and of the session's secret once the code has been used. */
  hash: z.string(),
  tokenHash: z.string(),
  signedIn: flag,
  expiresAt: z.number(),
});
export type SessionRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    sessions: TableOf<typeof Columns>;
  }
}

const table = defineTable('sessions', Columns);

/** Returns false if there is one with that hash. */
export const insertSession = (db: Sql, session: SessionRow): Promise<boolean> =>
  insertOnce(db, query(db).insertInto('sessions').values(session));

export const findSession = (db: Sql, hash: string): Promise<SessionRow | undefined> =>
  table.find(db, { hash });

/** Turns a sign-in code into a session. Returns false if the code is unknown, used or expired. */
export async function redeemSignInCode(
  db: Sql,
  codeHash: string,
  session: Pick<SessionRow, 'hash' | 'expiresAt'>,
): Promise<boolean> {
  const { numUpdatedRows } = await query(db)
    .updateTable('sessions')
    .set({ ...session, signedIn: true })
    .where((eb) => eb.and({ hash: codeHash, signedIn: false }))
    .where('expiresAt', '>', Date.now())
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export const deleteSession = (db: Sql, hash: string): Promise<void> => table.delete(db, { hash });

export async function deleteExpiredSessions(db: Sql): Promise<void> {
  await query(db).deleteFrom('sessions').where('expiresAt', '<', Date.now()).execute();
}

export const deleteAllSessions = (db: Sql): Promise<void> => table.delete(db, {});
