import type { Sql } from '@landq/database';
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

declare module '../query' {
  interface Tables {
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

/** The latest versions, newest first. */
export const listConfigs = (db: Sql, limit: number): Promise<ConfigRow[]> =>
  query(db).selectFrom('configs').selectAll().orderBy('version', 'desc').limit(limit).execute();

export const findConfigInForce = async (db: Sql): Promise<ConfigRow | undefined> =>
  (await listConfigs(db, 1))[0];
