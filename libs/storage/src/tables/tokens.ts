import { Role } from '@landq/contracts';
import { insertOnce, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll, readOne } from '../query';

const Columns = z.object({
  name: z.string(),
  hash: z.string(),
  role: Role,
  createdBy: z.string(),
  createdAt: z.number(),
  expiresAt: z.number().nullable(),
  lastUsedAt: z.number().nullable(),
});
export type TokenRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    tokens: TableOf<typeof Columns>;
  }
}

const select = (db: Sql) => query(db).selectFrom('tokens').selectAll();

/** Returns false if the name is taken. */
export const insertToken = (db: Sql, token: TokenRow): Promise<boolean> =>
  insertOnce(db, query(db).insertInto('tokens').values(token));

export const listTokenRows = (db: Sql): Promise<TokenRow[]> => readAll(Columns, select(db).orderBy('name'));

export const findTokenByName = (db: Sql, name: string): Promise<TokenRow | undefined> =>
  readOne(Columns, select(db).where('name', '=', name));

export const findTokenByHash = (db: Sql, hash: string): Promise<TokenRow | undefined> =>
  readOne(Columns, select(db).where('hash', '=', hash));

export async function markTokenUsed(db: Sql, name: string, lastUsedAt: number): Promise<void> {
  await query(db).updateTable('tokens').set({ lastUsedAt }).where('name', '=', name).execute();
}

export async function deleteToken(db: Sql, hash: string): Promise<void> {
  await query(db).deleteFrom('tokens').where('hash', '=', hash).execute();
}
