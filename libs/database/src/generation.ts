import { randomUUID } from 'node:crypto';
import { TransientFault } from '@landq/faults';
import type { Database } from './database';
import { driverCode } from './errors';
import { createTable } from './migrate';
import { lockNameOf } from './named-locks';
import type { Sql } from './sql';

// Each restore begins a new generation of the database. A worker belongs to the generation that it started in, and gets
// no connection once that has ended, so nothing that it remembers can reach the restored data.

/** This table is there from when a restore has replaced the data until it has finished. */
export const UNFINISHED_RESTORE = 'unfinished_restore';
const LOCK_WAIT_SEC = 5;

export const listTables = async (sql: Sql): Promise<string[]> =>
  (await sql.rows<object>('SHOW TABLES')).map((row) => String(Object.values(row)[0]));

const readToken = async (sql: Sql): Promise<string | undefined> =>
  (await sql.rows<{ token: string }>('SELECT token FROM generation'))[0]?.token;

/** It is absent if no worker of this release or a later one has used the database. */
export const findGeneration = async (sql: Sql): Promise<string | undefined> =>
  (await listTables(sql)).includes('generation') ? readToken(sql) : undefined;

async function beginGeneration(sql: Sql): Promise<string> {
  const token = randomUUID();
  await sql.run(createTable('generation', 'id INT PRIMARY KEY, token CHAR(36) NOT NULL'));
  await sql.run('REPLACE INTO generation VALUES (1, ?)', [token]);
  return token;
}

/** A restore holds this lock throughout, and a worker while it joins. `session` must be one connection. */
export async function withRestoreLock<T>(session: Sql, database: string, work: () => Promise<T>): Promise<T> {
  const name = lockNameOf('landq-restore', database);
  const [lock] = await session.rows<{ held: number }>('SELECT GET_LOCK(?, ?) AS held', [name, LOCK_WAIT_SEC]);
  if (!lock?.held) throw new TransientFault('a restore is under way');
  try {
    return await work();
  } finally {
    await session.run('DO RELEASE_LOCK(?)', [name]);
  }
}

/** Ties a worker's database to the present generation. `onFenced` is called once a restore has ended that. */
export async function joinGeneration(db: Database, onFenced: () => void): Promise<void> {
  await db.session((session) =>
    withRestoreLock(session, db.name, async () => {
      if ((await listTables(session)).includes(UNFINISHED_RESTORE))
        throw new TransientFault('a restore was interrupted; run `landq restore` again');
      const token = (await findGeneration(session)) ?? (await beginGeneration(session));
      db.checkConnections(async (sql) => {
        if ((await readToken(sql)) === token) return;
        onFenced();
        throw new TransientFault('the database has been restored, so this worker is starting again');
      });
    }),
  );
}

/** Ends the present generation, and closes every other connection to the database. */
export async function fenceOffWorkers(session: Sql, database: string): Promise<void> {
  await beginGeneration(session);
  const others = await session.rows<{ id: number }>(
    'SELECT id AS id FROM information_schema.processlist WHERE db = ? AND id <> CONNECTION_ID()',
    [database],
  );
  for (const { id } of others) {
    await session.run('KILL ?', [id]).catch((error: unknown) => {
      if (driverCode(error) !== 'ER_NO_SUCH_THREAD') throw error;
    });
  }
}
