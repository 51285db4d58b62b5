import { UserError } from '@landq/faults';
import type { Connection as CoreConnection } from 'mysql2';
import type { Connection } from 'mysql2/promise';
import { z } from 'zod';
import { findGeneration, listTables } from './generation';
import { type Migration, requireKnownSchema } from './migrate';
import { type Sql, sqlOn } from './sql';

const Value = z.union([z.string(), z.number(), z.null(), z.object({ base64: z.string() })]);

export const DumpHeader = z.object({
  landqBackup: z.literal(1),
  madeAt: z.string(),
  generation: z.string().optional(),
  /** The versions of the migrations that had been applied. */
  schema: z.array(z.number()),
});
export type DumpHeader = z.infer<typeof DumpHeader>;

/** A dump is a header, each table followed by its rows, and an end. */
export const DumpLine = z.union([
  z.array(Value),
  z.object({ table: z.string(), definition: z.string() }),
  DumpHeader,
  z.object({ end: z.literal(true) }),
]);
export type DumpLine = z.infer<typeof DumpLine>;

/** The tables that the migrations make. Any other in the database is somebody else's. */
export const tablesOf = (migrations: readonly Migration<never>[]): string[] => [
  'migrations',
  ...migrations.flatMap(({ statements }) =>
    statements.flatMap((statement) => /^CREATE TABLE IF NOT EXISTS (\w+)/.exec(statement)?.[1] ?? []),
  ),
];

/** It is empty for a database that landq has never used. */
export async function schemaOf(sql: Sql): Promise<number[]> {
  if (!(await listTables(sql)).includes('migrations')) return [];
  const rows = await sql.rows<{ version: number }>('SELECT version FROM migrations ORDER BY version');
  return rows.map(({ version }) => version);
}

/** Yields the database as it was at one moment, whatever its schema. It takes no lock, and changes nothing. */
export async function* dump(
  connection: Connection,
  migrations: readonly Migration<never>[],
): AsyncGenerator<DumpLine> {
  const sql = sqlOn(connection);
  await sql.run('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
  await sql.run('START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY');
  const schema = await schemaOf(sql);
  if (schema.length === 0) throw new UserError('not-found', 'The database holds no data of landq.');
  requireKnownSchema('The database', schema, migrations);
  yield { landqBackup: 1, madeAt: new Date().toISOString(), generation: await findGeneration(sql), schema };

  const own = tablesOf(migrations);
  // Only mysql2's callback interface can stream rows.
  const core = (connection as unknown as { connection: CoreConnection }).connection;
  for (const table of (await listTables(sql)).filter((name) => own.includes(name))) {
    const [shown] = await sql.rows<{ 'Create Table': string }>('SHOW CREATE TABLE ??', [table]);
    yield { table, definition: String(shown?.['Create Table']).replace(/^[^(]*/, '') };
    const rows: AsyncIterable<(string | number | null | Buffer)[]> = core
      .query({ sql: 'SELECT * FROM ??', rowsAsArray: true }, [table])
      .stream();
    for await (const row of rows)
      yield row.map((value) => (Buffer.isBuffer(value) ? { base64: value.toString('base64') } : value));
  }
  yield { end: true };
}
