import { Role } from '@landq/contracts';
import { encoderOf, insertOnce, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

const Columns = z.object({
  name: z.string(),
  hash: z.string(),
  role: Role,
  /** If it is null, the token is for every queue. */
  queues: json(z.array(z.string())).nullable(),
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

const table = defineTable('tokens', Columns);

/** Returns false if the name is taken. */
export const insertToken = (db: Sql, token: TokenRow): Promise<boolean> =>
  insertOnce(db, query(db).insertInto('tokens').values(encoderOf(Columns)(token)));

export const listTokenRows = (db: Sql): Promise<TokenRow[]> =>
  readAll(Columns, table.select(db, {}).orderBy('name'));

export const findTokenByName = (db: Sql, name: string): Promise<TokenRow | undefined> =>
  table.find(db, { name });

export const findTokenByHash = (db: Sql, hash: string): Promise<TokenRow | undefined> =>
  table.find(db, { hash });

export const markTokenUsed = (db: Sql, name: string, lastUsedAt: number): Promise<void> =>
  table.update(db, { name }, { lastUsedAt });

export const deleteToken = (db: Sql, hash: string): Promise<void> => table.delete(db, { hash });
