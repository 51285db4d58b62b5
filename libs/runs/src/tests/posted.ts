import { isFailure, LIMITS, type ReportsView, UserError } from '@landq/contracts';
import { findTestsOfRun, listTestIds, type RunTests, type RunValues, storeRunTests } from '@landq/storage';
import {
  emptyReport,
  failedTestsOf,
  readJunit,
  type ReportedFailure,
  type TestReport,
} from '@landq/test-reports';
import { endRun, type RunIdentity, runKey, type RunOwner, type RunResult, withOwnerLock } from '../run';
import { judgeTests, triageOf } from './judge';
import { testsToLeaveOut } from './quarantined';

/** Of a posted report's passes, only those of tests with a history or a failure are stored. */
const reportOf = ({ report, passed }: RunTests): TestReport => ({
  ...report,
  passes: new Set(passed),
});

/** CI may post a report twice, if it missed the answer. */
const freshAmong = (added: ReportedFailure[], before: ReportedFailure[]): ReportedFailure[] =>
  added.filter(({ id, suite }) => !before.some((old) => old.id === id && old.suite === suite));

function merge(before: TestReport, added: TestReport): TestReport {
  const [bytes, tests] = [before.bytes + added.bytes, before.tests + added.tests];
  const tooLarge = bytes > LIMITS.reportBytes || tests > LIMITS.reportedTests;
  const fresh = freshAmong(added.failed, before.failed);
  return {
    bytes,
    tests,
    files: before.files + added.files,
    failedCount: before.failedCount + added.failedCount - (added.failed.length - fresh.length),
    failed: [...before.failed, ...fresh].slice(0, LIMITS.failedTests),
    retried: [...before.retried, ...freshAmong(added.retried, before.retried)].slice(0, LIMITS.failedTests),
    problem:
      before.problem ??
      added.problem ??
      (tooLarge ? 'the reports are over the limit of 100 MiB or 100,000 tests' : undefined),
    passes: new Set([...before.passes, ...added.passes]),
  };
}

function addToRun(owner: RunOwner, n: number, added: TestReport): Promise<TestReport> {
  const key = runKey(owner, n);
  return withOwnerLock(owner, async ({ tx, queue }) => {
    const stored = await findTestsOfRun(tx, key);
    const report = merge(stored ? reportOf(stored) : emptyReport(), added);
    const ids = [...(await listTestIds(tx, queue)), ...report.failed.map(({ id }) => id)];
    const passed = ids.filter((id) => report.passes.has(id));
    // A report that comes after the result cannot change it, but can still name the tests in the rejection.
    await storeRunTests(tx, key, { ...stored, report, passed, blamed: report.failed.map(({ id }) => id) });
    return report;
  });
}

/** A refused report is remembered, since the run's other reports then tell only part of what happened. */
export async function noteRefusedReport(owner: RunOwner, { n }: RunValues, problem: string): Promise<void> {
  await addToRun(owner, n, { ...emptyReport(), problem });
}

/** Adds a JUnit file that outside CI has posted. */
export async function takeTestReport(
  owner: RunOwner,
  { n }: RunValues,
  body: AsyncIterable<Uint8Array>,
): Promise<ReportsView> {
  const added = emptyReport();
  const problem = await readJunit(added, body, 'a posted report');
  const { tests, failedCount } = await addToRun(owner, n, added);
  if (problem) throw new UserError('bad-report', `${problem.replace('a posted', 'The')}.`);
  return { tests, failed: failedCount };
}

/** Ends a run on another system's CI, in the light of the reports that it has posted. */
export async function endRunWithReports(owner: RunOwner, run: RunIdentity, result: RunResult): Promise<void> {
  const hasVerdict = result.status === 'passed' || (isFailure(result.status) && !result.doubt);
  if (!hasVerdict) return endRun(owner, run, result);
  const posted = await findTestsOfRun(owner.queueContext.db, runKey(owner, run.n));
  const quarantined = await testsToLeaveOut(owner);
  const report = posted && reportOf(posted);
  const listedIn = 'GET /tests?state=quarantined';
  const failed = result.status === 'failed' && report && failedTestsOf(report);
  const step = failed ? await triageOf(owner, run.n, failed) : undefined;
  // Outside CI has no `rerun`, so the triage never asks for one.
  const verdict = step?.next === 'rerun' ? undefined : step;
  await endRun(
    owner,
    run,
    await judgeTests(owner, { n: run.n, result, report, verdict, quarantined, listedIn }),
  );
}
