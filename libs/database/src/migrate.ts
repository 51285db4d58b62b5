import { UserError } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import type { Database } from './database';
import { driverCode } from './errors';
import { lockNameOf } from './named-locks';
import type { Sql } from './sql';

export interface Migration<Given = unknown> {
  version: number;
  name: string;
  /**
   * MySQL commits each schema change by itself, so after a crash they all run again and each must be repeatable.
   * An ALTER TABLE counts as done if what it adds is there, or what it drops is gone.
   */
  statements: string[];
  /** Does what SQL cannot, after the statements. It must be repeatable too. */
  convert?(sql: Sql, given: Given): Promise<void>;
}

/** MySQL has no IF EXISTS or IF NOT EXISTS for a column or an index. */
const ALREADY_DONE = ['ER_DUP_FIELDNAME', 'ER_DUP_KEYNAME', 'ER_CANT_DROP_FIELD_OR_KEY'];

/** Names the character set, since the servers' defaults differ and refs are case-sensitive. */
export const createTable = (name: string, columns: string): string =>
  `CREATE TABLE IF NOT EXISTS ${name} (${columns}) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`;

async function apply(sql: Sql, statement: string): Promise<void> {
  try {
    await sql.run(statement);
  } catch (error) {
    const isRepeat = statement.startsWith('ALTER TABLE') && ALREADY_DONE.includes(driverCode(error) ?? '');
    if (!isRepeat) throw error;
  }
}

export function requireKnownSchema(
  what: string,
  schema: number[],
  migrations: readonly Migration<never>[],
): void {
  const unknown = schema.find((version) => !migrations.some((known) => known.version === version));
  if (unknown !== undefined)
    throw new UserError('newer-schema', `${what} has schema version ${unknown}, from a newer landq.`);
}

/** Applies the missing migrations, one replica at a time, and returns their versions. */
export function migrate<Given>(
  db: Database,
  migrations: readonly Migration<Given>[],
  given: Given,
): Promise<number[]> {
  const lockName = lockNameOf('landq-migrate', db.name);
  return db.session(async (sql) => {
    const [lock] = await sql.rows<{ held: number }>('SELECT GET_LOCK(?, 120) AS held', [lockName]);
    if (!lock?.held) throw new TransientFault('another landq is still migrating the schema');
    try {
      await sql.run(createTable('migrations', 'version INT PRIMARY KEY, name VARCHAR(100) NOT NULL'));
      const rows = await sql.rows<{ version: number }>('SELECT version FROM migrations');
      const applied = rows.map((row) => row.version);
      requireKnownSchema('The database', applied, migrations);

      const missing = migrations.filter(({ version }) => !applied.includes(version));
      for (const { version, name, statements, convert } of missing) {
        for (const statement of statements) await apply(sql, statement);
        await convert?.(sql, given);
        await sql.run('INSERT INTO migrations (version, name) VALUES (?, ?)', [version, name]);
      }
      return missing.map(({ version }) => version);
    } finally {
      await sql.run('DO RELEASE_LOCK(?)', [lockName]);
    }
  });
}
