import { isoTime, LIMITS, type TestFailure } from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  countTestPasses,
  deleteTests,
  findJobTests,
  findTests,
  type Flake,
  listTestIds,
  type LockedQueue,
  newTestRow,
  type JobRow,
  storeJobTests,
  storeTests,
  type TestRow,
} from '@landq/storage';
import {
  hasPassed,
  MAX_FLAKES_IN_A_RUN,
  type ReportedFailure,
  type ReportSummary,
  testId,
} from '@landq/test-reports';
import { failuresSinceLastPass } from '../history';
import type { TestOutcome } from './outcome';

/** The part of a job's owner that is needed here. */
interface Owner {
  countWaiting(db: Sql, job: JobRow): Promise<number>;
}

const FAILURES_KEPT = 20;

const hasCommonCause = ({ failedCount, retried }: ReportSummary): boolean =>
  failedCount + retried.length > MAX_FLAKES_IN_A_RUN;

const passedInRerun = ({ reruns }: TestOutcome): Set<string> =>
  new Set(reruns.flatMap(({ tests }) => tests.filter(({ passed }) => passed).map(testId)));

function withFailure(
  test: TestRow,
  { message }: ReportedFailure,
  entry: TestFailure,
  failing: boolean,
): TestRow {
  return {
    ...test,
    runs: test.runs + 1,
    failures: test.failures + 1,
    failing,
    message,
    history: [entry, ...test.history].slice(0, FAILURES_KEPT),
    keepFrom: Math.max(test.keepFrom, Date.parse(entry.at)),
  };
}

/** Counts the run for each test that has a row, and adds rows for the tests that have failed for the first time. */
async function countRun(
  { tx, queue, now }: LockedQueue,
  { kind, build }: JobRow,
  outcome: TestOutcome,
): Promise<void> {
  const { report } = outcome;
  const failures = new Map([...report.retried, ...report.failed].map((failure) => [failure.id, failure]));
  const tracked = await listTestIds(tx, queue);
  await countTestPasses(
    tx,
    queue,
    tracked.filter((id) => hasPassed(report, id) && !failures.has(id)),
  );

  const known = await findTests(tx, queue, [...failures.keys()]);
  const [rerunPassed, quarantined] = [passedInRerun(outcome), new Set(outcome.quarantined.map(testId))];
  const outcomeOf = (id: string): TestFailure['outcome'] =>
    quarantined.has(id) ? 'quarantined' : rerunPassed.has(id) ? 'passed-rerun' : 'failed';
  const rows = [...failures]
    .filter(([id]) => known.has(id) || !hasCommonCause(report))
    .map(([id, failure]) => {
      const entry = { kind, id: build, at: isoTime(now), outcome: outcomeOf(id) };
      return withFailure(known.get(id) ?? newTestRow(queue, failure), failure, entry, !hasPassed(report, id));
    });
  await deleteTests(tx, queue, tracked.slice(LIMITS.trackedTests - (rows.length - known.size)));
  await storeTests(tx, rows);
}

/** Finds the flakes that a passed run shows: its runner's own retries, and those of the failed runs of the same content before it. */
async function flakesShownBy(
  locked: LockedQueue,
  owner: Owner,
  job: JobRow,
  outcome: TestOutcome,
): Promise<Flake[]> {
  const { tx, queue } = locked;
  const failures = await failuresSinceLastPass(tx, job);
  const earlier = await findJobTests(
    tx,
    queue,
    failures.map((run) => run.n),
  );
  const runs = [
    { n: job.build, report: outcome.report, sec: 0 },
    ...failures.map((run) => ({
      n: run.build,
      report: earlier.get(run.n)?.report,
      sec: ((run.endedAt ?? 0) - (run.startedAt ?? run.endedAt ?? 0)) / 1000,
    })),
  ];
  const groups = runs.flatMap(({ report, ...run }) => {
    if (!report || hasCommonCause(report)) return [];
    const failed = new Set([...report.failed, ...report.retried].map(({ id }) => id));
    const ids = [...failed].filter((id) => hasPassed(outcome.report, id));
    return ids.length > 0 ? [{ ...run, ids }] : [];
  });

  const waiting = groups.length > 0 ? await owner.countWaiting(tx, job) : 0;
  return groups.flatMap(({ ids, sec, ...run }) =>
    ids.map((id) => ({ ...run, id, ciSec: sec / ids.length, waitSec: (waiting * sec) / ids.length })),
  );
}

/** Stores what a run's reports said. Its flakes are only noted here, since its content may never land. */
export async function recordTests(
  locked: LockedQueue,
  owner: Owner,
  job: JobRow,
  passed: boolean,
  outcome: TestOutcome,
): Promise<void> {
  const { tx } = locked;
  await countRun(locked, job, outcome);
  const flakes = passed && !outcome.report.problem ? await flakesShownBy(locked, owner, job, outcome) : [];
  await storeJobTests(tx, job, { ...outcome, flakes });
}
