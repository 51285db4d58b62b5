import { Rerun, TestName } from '@landq/contracts';
import { json, type Sql, type TableOf } from '@landq/database';
import { ReportSummary } from '@landq/test-reports';
import { z } from 'zod';
import { type Key, query, readAll } from '../query';

/** A test that failed in build `n`, and passed on the same content. */
const Flake = z.object({
  id: z.string(),
  n: z.number(),
  ciSec: z.number(),
  waitSec: z.number(),
});
export type Flake = z.output<typeof Flake>;

const JobTests = z.object({
  report: ReportSummary,
  /** While outside CI posts reports: the tests that have failed before, and have passed in this job. */
  passed: z.array(z.string()).default([]),
  reruns: z.array(Rerun).default([]),
  /** The IDs of the tests that the job's failure is put down to. */
  blamed: z.array(z.string()).default([]),
  /** The quarantined tests that were left out, or failed. */
  quarantined: z.array(TestName).default([]),
  /** They are counted, and then removed from here, once the job's content is on the target. */
  flakes: z.array(Flake).default([]),
});
export type JobTests = z.output<typeof JobTests>;

const Columns = z.object({ queue: z.string(), n: z.number(), data: json(JobTests) });

declare module '../query' {
  interface Tables {
    jobTests: TableOf<typeof Columns>;
  }
}

export async function storeJobTests(
  db: Sql,
  { queue, n }: Key,
  tests: z.input<typeof JobTests>,
): Promise<void> {
  await query(db)
    .replaceInto('jobTests')
    .values(Columns.encode({ queue, n, data: JobTests.parse(tests) }))
    .execute();
}

/** Returns the tests of those jobs that have reports, by the jobs' numbers, oldest first. */
export async function findJobTests(
  db: Sql,
  queue: string,
  numbers: readonly number[],
): Promise<Map<number, JobTests>> {
  if (numbers.length === 0) return new Map();
  const select = query(db)
    .selectFrom('jobTests')
    .selectAll()
    .where('queue', '=', queue)
    .where('n', 'in', numbers)
    .orderBy('n');
  return new Map((await readAll(Columns, select)).map(({ n, data }) => [n, data]));
}

export const findTestsOfJob = async (db: Sql, { queue, n }: Key): Promise<JobTests | undefined> =>
  (await findJobTests(db, queue, [n])).get(n);

export async function deleteJobTests(db: Sql, queue: string, numbers: number[]): Promise<void> {
  await query(db).deleteFrom('jobTests').where('queue', '=', queue).where('n', 'in', numbers).execute();
}
