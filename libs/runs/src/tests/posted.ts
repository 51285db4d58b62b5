import { configOfJob } from '@landq/config';
import { isFailure, LIMITS, ONLY_JOB, type ReportsView, UserError } from '@landq/contracts';
import {
  type BuildRow,
  findJobs,
  findTestsOfJob,
  listStartedJobs,
  listTestIds,
  type JobTests,
  type JobRow,
  storeJobTests,
} from '@landq/storage';
import {
  emptyReport,
  failedTestsOf,
  readJunit,
  type ReportedFailure,
  type TestReport,
} from '@landq/test-reports';
import { finishJob, type JobOwner, type JobResult, withOwnerLock } from '../job';
import { judgeTests, triageOf } from './judge';
import { testsToLeaveOut } from './quarantined';

/** Of a posted report's passes, only those of tests with a history or a failure are stored. */
const reportOf = ({ report, passed }: JobTests): TestReport => ({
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

function addToJob(owner: JobOwner, job: JobRow, added: TestReport): Promise<TestReport> {
  return withOwnerLock(owner, async ({ tx, queue }) => {
    const stored = await findTestsOfJob(tx, job);
    const report = merge(stored ? reportOf(stored) : emptyReport(), added);
    const ids = [...(await listTestIds(tx, queue)), ...report.failed.map(({ id }) => id)];
    const passed = ids.filter((id) => report.passes.has(id));
    // A report that comes after the result cannot change it, but can still name the tests in the rejection.
    await storeJobTests(tx, job, { ...stored, report, passed, blamed: report.failed.map(({ id }) => id) });
    return report;
  });
}

/** A rerun of a workflow keeps its branch, and so still posts to the build that failed. */
async function rerunOf(
  { kind, queueContext: { db, queue } }: JobOwner,
  job: JobRow,
): Promise<JobRow | undefined> {
  const running = job.endedAt === null ? [] : await listStartedJobs(db, kind, queue, ['running']);
  return running.find(
    ({ workflowReruns, ref, name }) => workflowReruns && ref === job.ref && name === job.name,
  );
}

/** The job of a build that a posted report is for. `name` is needed only if several of them run on outside CI. */
export async function whoTakesReports(owner: JobOwner, build: BuildRow, name?: string): Promise<JobRow> {
  const isOutside = (job: JobRow): boolean => configOfJob(owner.configs, job)?.command === undefined;
  const jobs = (await findJobs(owner.queueContext.db, build.queue, build.jobs)).filter(isOutside);
  if (jobs.length === 0)
    throw new UserError(
      'wrong-state',
      'landq runs this command itself, and reads the files that "reports" names.',
    );
  const [job, another] = jobs.filter((each) => name === undefined || (each.name ?? ONLY_JOB) === name);
  if (job && !another) return (await rerunOf(owner, job)) ?? job;
  const names = jobs.map((each) => each.name ?? ONLY_JOB).join(', ');
  throw new UserError(
    'invalid',
    `Say which job the report is for, with ?job=NAME. Those on outside CI are: ${names}.`,
  );
}

/** A refused report is remembered, since the job's other reports then tell only part of what happened. */
export async function noteRefusedReport(owner: JobOwner, job: JobRow, problem: string): Promise<void> {
  await addToJob(owner, job, { ...emptyReport(), problem });
}

/** Adds a JUnit file that outside CI has posted. */
export async function takeTestReport(
  owner: JobOwner,
  job: JobRow,
  body: AsyncIterable<Uint8Array>,
): Promise<ReportsView> {
  const added = emptyReport();
  const problem = await readJunit(added, body, 'a posted report');
  const { tests, failedCount } = await addToJob(owner, job, added);
  if (problem) throw new UserError('bad-report', `${problem.replace('a posted', 'The')}.`);
  return { tests, failed: failedCount };
}

/** Ends a job on another system's CI, in the light of the reports that it has posted. */
export async function finishWithReports(owner: JobOwner, job: JobRow, result: JobResult): Promise<void> {
  const hasVerdict = result.status === 'passed' || (isFailure(result.status) && !result.doubt);
  if (!hasVerdict) return finishJob(owner, job, result);
  const posted = await findTestsOfJob(owner.queueContext.db, job);
  const quarantined = await testsToLeaveOut(owner);
  const report = posted && reportOf(posted);
  const listedIn = 'GET /tests?state=quarantined';
  const failed = result.status === 'failed' && report && failedTestsOf(report);
  const step = failed ? await triageOf(owner, job, failed) : undefined;
  // Outside CI has no `rerun`, so the triage never asks for one.
  const verdict = step?.next === 'rerun' ? undefined : step;
  await finishJob(
    owner,
    job,
    await judgeTests(owner, { job, result, report, verdict, quarantined, listedIn }),
  );
}
