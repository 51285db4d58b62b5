import { Rerun, TestName } from '@landq/contracts';
import { json, type Sql, type TableOf } from '@landq/database';
import { ReportSummary } from '@landq/test-reports';
import { z } from 'zod';
import { query, readAll } from '../query';
import type { RunKey, RunKind } from './runs';

/** A test that failed in run `n`, and passed on the same content. */
const Flake = z.object({
  id: z.string(),
  n: z.number(),
  ciSec: z.number(),
  waitSec: z.number(),
});
export type Flake = z.output<typeof Flake>;

const RunTests = z.object({
  report: ReportSummary,
  /** While outside CI posts reports: the tests that have failed before, and have passed in this run. */
  passed: z.array(z.string()).default([]),
  reruns: z.array(Rerun).default([]),
  /** The IDs of the tests that the run's failure is put down to. */
  blamed: z.array(z.string()).default([]),
  /** The quarantined tests that were left out, or failed. */
  quarantined: z.array(TestName).default([]),
  /** They are counted, and then removed from here, once the run's content is on the target. */
  flakes: z.array(Flake).default([]),
});
export type RunTests = z.output<typeof RunTests>;

const Columns = z.object({ queue: z.string(), kind: z.string(), n: z.number(), data: json(RunTests) });

declare module '../query' {
  interface Tables {
    runTests: TableOf<typeof Columns>;
  }
}

export async function storeRunTests(
  db: Sql,
  { queue, kind, n }: RunKey,
  tests: z.input<typeof RunTests>,
): Promise<void> {
  await query(db)
    .replaceInto('runTests')
    .values(Columns.encode({ queue, kind, n, data: RunTests.parse(tests) }))
    .execute();
}

/** Returns the tests of those runs that have reports, by the runs' numbers, oldest first. */
export async function findRunTests(
  db: Sql,
  kind: RunKind,
  queue: string,
  numbers: readonly number[],
): Promise<Map<number, RunTests>> {
  if (numbers.length === 0) return new Map();
  const select = query(db)
    .selectFrom('runTests')
    .selectAll()
    .where((eb) => eb.and({ queue, kind }))
    .where('n', 'in', numbers)
    .orderBy('n');
  return new Map((await readAll(Columns, select)).map(({ n, data }) => [n, data]));
}

export const findTestsOfRun = async (db: Sql, { kind, queue, n }: RunKey): Promise<RunTests | undefined> =>
  (await findRunTests(db, kind, queue, [n])).get(n);

export async function deleteRunTests(
  db: Sql,
  kind: RunKind,
  queue: string,
  numbers: number[],
): Promise<void> {
  await query(db)
    .deleteFrom('runTests')
    .where((eb) => eb.and({ queue, kind }))
    .where('n', 'in', numbers)
    .execute();
}
