import { Quarantine, TestFailure, type TestName } from '@landq/contracts';
import { flag, json, type Sql, type TableOf } from '@landq/database';
import { testId } from '@landq/test-reports';
import { z } from 'zod';
import { query, readAll } from '../query';

/** A test that has failed or was quarantined. Tests that always pass have no row. */
const Columns = z.object({
  queue: z.string(),
  id: z.string(),
  classname: z.string(),
  name: z.string(),
  runs: z.number(),
  failures: z.number(),
  flakes: z.number(),
  /** The requests that it rejected, and that later landed unchanged. */
  rejections: z.number(),
  cleanRuns: z.number(),
  /** It failed in the last whole run that had it. */
  failing: flag,
  /** Nothing reads this column, but it has no default. */
  exitCodes: z.string(),
  ciSec: z.number(),
  waitSec: z.number(),
  message: z.string(),
  history: json(z.array(TestFailure)),
  /** It may have expired. `suite` and `file` are those of the test's last failure before it. */
  quarantine: json(
    Quarantine.extend({ suite: z.string().optional(), file: z.string().optional() }),
  ).nullable(),
  /** The time of its last failure, or the end of its quarantine if that is later. The oldest rows are deleted first. */
  keepFrom: z.number(),
});
export type TestRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    tests: TableOf<typeof Columns>;
  }
}

const select = (db: Sql, queue: string) => query(db).selectFrom('tests').where('queue', '=', queue);

export const newTestRow = (queue: string, { classname, name }: TestName): TestRow => ({
  ...{ queue, id: testId({ classname, name }), classname, name },
  ...{ runs: 0, failures: 0, flakes: 0, rejections: 0, cleanRuns: 0, failing: false, ciSec: 0, waitSec: 0 },
  ...{ exitCodes: '[]', message: '', history: [], quarantine: null, keepFrom: 0 },
});

/** The caller must hold the queue's lock, since each row is replaced whole. */
export async function storeTests(db: Sql, tests: TestRow[]): Promise<void> {
  if (tests.length === 0) return;
  await query(db)
    .replaceInto('tests')
    .values(tests.map((test) => Columns.encode(test)))
    .execute();
}

export async function countTestPasses(db: Sql, queue: string, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await query(db)
    .updateTable('tests')
    .set((eb) => ({ runs: eb('runs', '+', 1), cleanRuns: eb('cleanRuns', '+', 1), failing: false }))
    .where('queue', '=', queue)
    .where('id', 'in', ids)
    .execute();
}

export const listTests = (db: Sql, queue: string): Promise<TestRow[]> =>
  readAll(Columns, select(db, queue).selectAll());

/** It includes those whose quarantine has expired. */
export const listQuarantinedTests = (db: Sql, queue: string): Promise<TestRow[]> =>
  readAll(Columns, select(db, queue).selectAll().where('quarantine', 'is not', null));

/** In the order in which they are kept: those that have flaked, and then the most recent. */
export async function listTestIds(db: Sql, queue: string): Promise<string[]> {
  const rows = await select(db, queue)
    .select('id')
    .orderBy((eb) => eb('flakes', '>', 0).or('keepFrom', '>', Date.now()), 'desc')
    .orderBy('keepFrom', 'desc')
    .execute();
  return rows.map(({ id }) => id);
}

export async function findTests(db: Sql, queue: string, ids: string[]): Promise<Map<string, TestRow>> {
  if (ids.length === 0) return new Map();
  const rows = await readAll(Columns, select(db, queue).selectAll().where('id', 'in', ids));
  return new Map(rows.map((row) => [row.id, row]));
}

export async function deleteTests(db: Sql, queue: string, ids: string[]): Promise<void> {
  if (ids.length > 0)
    await query(db).deleteFrom('tests').where('queue', '=', queue).where('id', 'in', ids).execute();
}

/** Deletes the tests that have never flaked, and have not failed since `before`. */
export async function deleteOldTests(db: Sql, queue: string, before: number): Promise<void> {
  await query(db)
    .deleteFrom('tests')
    .where((eb) => eb.and({ queue, flakes: 0 }))
    .where('keepFrom', '<', before)
    .execute();
}
