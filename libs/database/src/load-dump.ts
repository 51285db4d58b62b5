import { UserError } from '@landq/faults';
import type { DumpLine } from './dump';
import { listTables, UNFINISHED_RESTORE } from './generation';
import { createTable } from './migrate';
import type { Sql } from './sql';

// A dump is loaded into tables of its own, which then replace the real ones in one statement.

const INCOMING = 'restore_new_';
const OUTGOING = 'restore_old_';
/** Far below the smallest `max_allowed_packet` that servers have by default. */
const INSERT_BYTES = 1024 * 1024;

/** Drops what a restore keeps beside the real tables. */
export async function dropSpareTables(sql: Sql): Promise<void> {
  for (const table of await listTables(sql))
    if (table.startsWith(INCOMING) || table.startsWith(OUTGOING)) await sql.run('DROP TABLE ??', [table]);
}

/** Loads the lines after a dump's header beside the real tables. It throws unless they are whole. */
export async function loadBeside(sql: Sql, lines: AsyncIterable<DumpLine>, own: string[]): Promise<void> {
  let table = '';
  let rows: unknown[][] = [];
  let bytes = 0;
  let hasEnded = false;
  async function flush(): Promise<void> {
    if (rows.length > 0) await sql.run('INSERT INTO ?? VALUES ?', [INCOMING + table, rows]);
    [rows, bytes] = [[], 0];
  }

  await dropSpareTables(sql);
  for await (const line of lines) {
    hasEnded = 'end' in line;
    if (Array.isArray(line)) {
      rows.push(
        line.map((value) =>
          typeof value === 'object' && value ? Buffer.from(value.base64, 'base64') : value,
        ),
      );
      bytes += JSON.stringify(line).length;
      if (bytes < INSERT_BYTES) continue;
    }
    await flush();
    if (!('table' in line)) continue;
    ({ table } = line);
    if (!own.includes(table))
      throw new UserError('bad-file', `The backup has a table ${table}, which is not landq's.`);
    await sql.run(`CREATE TABLE ${INCOMING}${table} ${line.definition}`);
  }
  if (!hasEnded) throw new UserError('bad-file', 'The backup is cut short.');
}

/** Puts the loaded tables in place of the real ones, all at once. Workers then wait until `finishRestore` is called. */
export async function swapTables(sql: Sql, own: string[]): Promise<void> {
  await sql.run(createTable(INCOMING + UNFINISHED_RESTORE, 'id INT PRIMARY KEY'));
  const tables = await listTables(sql);
  const renames = [
    ...tables
      .filter((table) => [...own, UNFINISHED_RESTORE].includes(table))
      .map((table) => [table, OUTGOING + table]),
    ...tables
      .filter((table) => table.startsWith(INCOMING))
      .map((table) => [table, table.slice(INCOMING.length)]),
  ];
  await sql.run(`RENAME TABLE ${renames.map(() => '?? TO ??').join(', ')}`, renames.flat());
}

export async function finishRestore(sql: Sql): Promise<void> {
  await sql.run('DROP TABLE ??', [UNFINISHED_RESTORE]);
}
