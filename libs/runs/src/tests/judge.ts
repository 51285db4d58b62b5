import { configOfJob } from '@landq/config';
import { type Rerun, testLabel, type TestName } from '@landq/contracts';
import type { TestFindings } from '@landq/executor';
import { findJobTests, findTests, getJob, type JobRow } from '@landq/storage';
import {
  emptyReport,
  hasPassed,
  isFlaky,
  type ListedTest,
  triage,
  type TriageStep,
  withRetriesOfPass,
} from '@landq/test-reports';
import { failuresSinceLastPass } from '../history';
import type { JobOwner, JobResult } from '../job';
import type { TestOutcome } from './outcome';
import { isQuarantined } from './quarantined';

/** A whole run that has ended. */
export interface EndedRun extends TestFindings {
  job: JobRow;
  result: JobResult;
  /** The quarantined tests that it was told to leave out. */
  quarantined: ListedTest[];
  /** Where its command finds that list, in words for users. */
  listedIn: string;
}

const MAX_LABEL_LENGTH = 200;

const nameOf = ({ classname, name }: TestName): TestName => ({ classname, name });

const rerunOf = (n: number, whole: boolean, tests: ListedTest[], passed: (id: string) => boolean): Rerun => ({
  build: n,
  whole,
  tests: tests.map((test) => ({ ...nameOf(test), passed: passed(test.id) })),
});

const withNote = (result: JobResult, note: string): JobResult => ({
  ...result,
  detail: result.detail ? `${result.detail}; ${note}` : note,
});

/** The failed tests of each whole run that was repeated on the way to this job. */
async function earlierFailures(owner: JobOwner, job: JobRow): Promise<string[][]> {
  const { db, queue } = owner.queueContext;
  const flakes = job.repeats.flake ?? 0;
  const failures = flakes > 0 ? await failuresSinceLastPass(db, await getJob(db, queue, job.n)) : [];
  const tests = await findJobTests(
    db,
    queue,
    failures.map((run) => run.n),
  );
  return Array.from({ length: flakes }, (_, back) => {
    const run = failures.at(-1 - back);
    return (run && tests.get(run.n)?.report.failed.map(({ id }) => id)) ?? [];
  });
}

/** Says what follows from the failed tests of a job, given their history and the job's. */
export async function triageOf(owner: JobOwner, job: JobRow, failed: string[]): Promise<TriageStep> {
  const { db, queue } = owner.queueContext;
  const known = await findTests(db, queue, failed);
  return triage({
    failed,
    isUnreliable(id) {
      const test = known.get(id);
      return test !== undefined && (isFlaky(test) || isQuarantined(test));
    },
    earlier: await earlierFailures(owner, job),
    canRerun: configOfJob(owner.configs, job)?.rerun !== undefined,
  });
}

function quarantineAdvice({ listedIn }: EndedRun, test: TestName): string {
  return (
    `the quarantined test "${testLabel(test).slice(0, MAX_LABEL_LENGTH)}" was not left out. That is no pass, since its failure may hide others or stop later steps. ` +
    `Make the test runner skip the tests that ${listedIn} lists`
  );
}

/** Adds what a run's reports say to its result. They can get a failed run repeated, but never make it a pass. */
export async function judgeTests(owner: JobOwner, run: EndedRun): Promise<JobResult> {
  if (!run.report && run.quarantined.length === 0) return run.result;
  const n = run.job.build;
  const { report: written = emptyReport(), rerun, verdict } = run;
  const passed = run.result.status === 'passed';
  const report = passed ? withRetriesOfPass(written) : written;
  const { db, queue } = owner.queueContext;
  const failed = report.failed.map(({ id }) => id);
  const outcome: TestOutcome = {
    report,
    reruns: report.retried.length > 0 ? [rerunOf(n, false, report.retried, () => true)] : [],
    quarantined: run.quarantined.filter(({ id }) => !hasPassed(report, id)).map(nameOf),
    blamed: passed ? [] : failed,
  };
  let result: JobResult = { ...run.result, tests: outcome };
  if (report.problem) result = withNote(result, `${report.problem}, so landq goes by the exit code`);
  if (!verdict) return result;

  if (rerun) outcome.reruns.push(rerunOf(n, false, rerun.tests, (id) => rerun.passed.includes(id)));
  if (verdict.next === 'repeat') {
    outcome.reruns.push(rerunOf(n, true, report.failed, () => false));
    return withNote({ ...result, runAgain: true }, 'that may be a flake, so it runs again as a whole');
  }
  outcome.blamed = [...verdict.tests];
  const inQuarantine = [...(await findTests(db, queue, outcome.blamed)).values()].find(isQuarantined);
  return inQuarantine ? withNote(result, quarantineAdvice(run, inQuarantine)) : result;
}
