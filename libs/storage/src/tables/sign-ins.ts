import { Role } from '@landq/contracts';
import { json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query } from '../query';
import { defineTable } from '../table';

/** One sign-in of a person through the provider. Their sessions name its ID where others name a token's hash. */
const Columns = z.object({
  id: z.string(),
  name: z.string(),
  /** By queue. */
  roles: json(z.record(z.string(), Role)),
  /** The provider's tokens, encrypted. */
  sealedGrant: z.string(),
  /** When the provider last confirmed the roles, and when it was last asked to. */
  checkedAt: z.number(),
  triedAt: z.number(),
  expiresAt: z.number(),
});
export type SignInRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    signIns: TableOf<typeof Columns>;
  }
}

const table = defineTable('signIns', Columns);

export const insertSignIn = (db: Sql, signIn: SignInRow): Promise<void> => table.insert(db, [signIn]);

export const findSignIn = (db: Sql, id: string): Promise<SignInRow | undefined> => table.find(db, { id });

export const updateSignIn = (db: Sql, id: string, changes: Partial<SignInRow>): Promise<void> =>
  table.update(db, { id }, changes);

export async function deleteSignIn(db: Sql, id: string): Promise<void> {
  await table.delete(db, { id });
  await query(db).deleteFrom('sessions').where('tokenHash', '=', id).execute();
}

export async function deleteExpiredSignIns(db: Sql): Promise<void> {
  await query(db).deleteFrom('signIns').where('expiresAt', '<', Date.now()).execute();
}

export async function deleteAllSignIns(db: Sql): Promise<void> {
  await query(db).deleteFrom('signIns').execute();
}
