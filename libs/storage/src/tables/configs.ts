import type { Sql, Tx } from '@landq/database';
import type { Generated } from 'kysely';
import { query } from '../query';

/** One version of the config. The newest is in force on every worker. */
export interface ConfigRow {
  version: number;
  /** The file as it was written. Each worker resolves its relative paths. */
  text: string;
  /** Who or what put it in force. */
  source: string;
  createdAt: number;
}

/** What a worker's own file said when it was last read. This tells an edit from a restart with an old copy. */
export interface ConfigFileRow {
  /** A hash of the worker's disk and the file's path. */
  id: string;
  text: string;
  /** The version that was in force then. */
  version: number;
}

declare module '../query' {
  interface Tables {
    configFiles: ConfigFileRow;
    configs: Omit<ConfigRow, 'version'> & { version: Generated<number> };
  }
}

/** Returns the new version's number. */
export async function insertConfig(db: Sql, text: string, source: string): Promise<number> {
  const { insertId } = await query(db)
    .insertInto('configs')
    .values({ text, source: source.slice(0, 500), createdAt: Date.now() })
    .executeTakeFirstOrThrow();
  return Number(insertId);
}

const newestFirst = (db: Sql) => query(db).selectFrom('configs').selectAll().orderBy('version', 'desc');

/** The versions after `version`, newest first. */
export const listConfigsAfter = (db: Sql, version: number): Promise<ConfigRow[]> =>
  newestFirst(db).where('version', '>', version).execute();

export const findConfigInForce = (db: Sql): Promise<ConfigRow | undefined> =>
  newestFirst(db).limit(1).executeTakeFirst();

/** Returns the version in force, and keeps it so until the transaction ends. The first version's row is the lock. */
export async function lockConfigInForce(tx: Tx): Promise<ConfigRow | undefined> {
  await query(tx).selectFrom('configs').select('version').orderBy('version').limit(1).forUpdate().execute();
  return findConfigInForce(tx);
}

export const findConfigFile = (db: Sql, id: string): Promise<ConfigFileRow | undefined> =>
  query(db).selectFrom('configFiles').selectAll().where('id', '=', id).executeTakeFirst();

export async function storeConfigFile(db: Sql, file: ConfigFileRow): Promise<void> {
  await query(db).insertInto('configFiles').values(file).onDuplicateKeyUpdate(file).execute();
}
