import type { Database } from '@landq/database';

async function readTables(db: Database): Promise<Map<string, object[]>> {
  const tables = (await db.rows<object>('SHOW TABLES')).map((row) => String(Object.values(row)[0]));
  const copy = new Map<string, object[]>();
  await db.consistently(async (sql) => {
    for (const table of tables) copy.set(table, await sql.rows('SELECT * FROM ??', [table]));
  });
  return copy;
}

/** Everything that is stored, as text in which to look for a secret. */
export const storedText = async (db: Database): Promise<string> =>
  [...(await readTables(db)).values()]
    .flat()
    .flatMap(Object.values)
    .map((value) => (Buffer.isBuffer(value) ? value.toString() : JSON.stringify(value)))
    .join('\n');

/** Copies every table, and returns a function that puts the copy back while the workers run. */
export async function backUp(db: Database): Promise<() => Promise<void>> {
  const copy = await readTables(db);
  return async () => {
    await db.transaction(async (tx) => {
      await tx.rows('SELECT name FROM queues FOR UPDATE');
      for (const [table, rows] of copy) {
        await tx.run('DELETE FROM ??', [table]);
        for (let at = 0; at < rows.length; at += 2_000) {
          const values = rows.slice(at, at + 2_000).map(Object.values);
          await tx.run('INSERT INTO ?? (??) VALUES ?', [table, Object.keys(rows[0] ?? {}), values]);
        }
      }
    });
    // A dump also sets the counter back, so that the numbers of messages are given out again.
    await db.run('ALTER TABLE messages AUTO_INCREMENT = 1');
  };
}
