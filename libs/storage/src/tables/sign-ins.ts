import { Role } from '@landq/contracts';
import { encoderOf, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readOne } from '../query';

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

export async function insertSignIn(db: Sql, signIn: SignInRow): Promise<void> {
  await query(db).insertInto('signIns').values(Columns.encode(signIn)).execute();
}

export const findSignIn = (db: Sql, id: string): Promise<SignInRow | undefined> =>
  readOne(Columns, query(db).selectFrom('signIns').selectAll().where('id', '=', id));

export async function updateSignIn(db: Sql, id: string, changes: Partial<SignInRow>): Promise<void> {
  await query(db).updateTable('signIns').set(encoderOf(Columns)(changes)).where('id', '=', id).execute();
}

export async function deleteSignIn(db: Sql, id: string): Promise<void> {
  await query(db).deleteFrom('signIns').where('id', '=', id).execute();
  await query(db).deleteFrom('sessions').where('tokenHash', '=', id).execute();
}

export async function deleteExpiredSignIns(db: Sql): Promise<void> {
  await query(db).deleteFrom('signIns').where('expiresAt', '<', Date.now()).execute();
}
