import type { Rerun, TestName } from '@landq/contracts';
import {
  completenessOf,
  type FailedRun,
  isFlaky,
  type Standing,
  triage,
  type TriageVerdict,
} from '@landq/flakes';
import { findRunTests, findTests, type TestRow } from '@landq/storage';
import { hasPassed, type ReportedFailure, type TestReport } from '@landq/test-reports';
import type { RunOwner, RunResult } from '../run';
import type { TestOutcome } from './outcome';

/** Runs these tests by themselves. It returns nothing if that failed in a way that no report explains. */
export type RerunTests = (tests: ReportedFailure[]) => Promise<TestReport | undefined>;

/** A whole run that has ended, with its reports. */
export interface ReportedRun {
  n: number;
  result: RunResult;
  report: TestReport;
  /** Null for a run on another system's CI. */
  exitCode: number | null;
}

/** A shell gives codes from this one up for a missing program or a crash. */
const FIRST_CRASH_CODE = 126;

export const isQuarantined = ({ quarantine }: TestRow): boolean =>
  quarantine !== null && Date.parse(quarantine.until) > Date.now();

/** If the command exits with another code than this test's failure gives, something else has failed too. */
function standingOf(test: TestRow | undefined, exitCode: number | null): Standing {
  if (!test) return 'steady';
  const usualCodes = test.exitCodes.length > 0 ? test.exitCodes : [1];
  if (exitCode !== null && !usualCodes.includes(exitCode)) return 'steady';
  if (isQuarantined(test)) return 'quarantined';
  return isFlaky(test) ? 'flaky' : 'steady';
}

/** Whether the failed tests may be all that went wrong. */
const mayExplainFailure = ({ result, report, exitCode }: ReportedRun): boolean =>
  result.status === 'failed' &&
  report.problem === undefined &&
  report.failed.length > 0 &&
  report.failedCount === report.failed.length &&
  (exitCode ?? 1) < FIRST_CRASH_CODE;

async function describeFailure(
  owner: RunOwner,
  { n, report, exitCode }: ReportedRun,
  known: Map<string, TestRow>,
  canRerun: boolean,
): Promise<FailedRun> {
  const { db, queue } = owner.repository;
  const { rerun, failures } = await owner.historyOf(db, n);
  const earlier = failures.slice(failures.length - rerun).map((run) => run.n);
  const before = [...(await findRunTests(db, owner.kind, queue, earlier)).values()];
  const passes = [...(await findRunTests(db, owner.kind, queue, await owner.latestPassesLike(n))).values()];
  return {
    failed: new Map(report.failed.map(({ id }) => [id, standingOf(known.get(id), exitCode)])),
    completeness: completenessOf(
      report,
      passes.map((pass) => pass.report).filter(({ problem }) => !problem),
    ),
    earlierRuns: rerun,
    failedBefore: new Set(before.flatMap((run) => run.report.failed.map(({ id }) => id))),
    canRerun,
  };
}

const nameOf = ({ classname, name }: TestName): TestName => ({ classname, name });

/** Reruns tests for as long as the triage asks for it, and notes each rerun in `outcome`. */
async function rerunUntilVerdict(
  run: FailedRun,
  n: number,
  outcome: TestOutcome,
  rerunTests: RerunTests | undefined,
): Promise<TriageVerdict> {
  const passedSets: Set<string>[] = [];
  for (;;) {
    const step = triage(run, passedSets);
    if (step.next !== 'rerun') return step;
    const tests = outcome.report.failed.filter(({ id }) => step.tests.includes(id));
    const began = performance.now();
    const report = await rerunTests?.(tests);
    outcome.rerunSec += (performance.now() - began) / 1000;

    // A test of the same name that had passed anyway must not be taken for the one that failed.
    const passes = (id: string): boolean =>
      report !== undefined &&
      hasPassed(report, id) &&
      Number(report.passes.get(id)) > (outcome.report.passes.get(id) ?? 0);
    passedSets.push(new Set(step.tests.filter(passes)));
    outcome.reruns.push({
      build: n,
      whole: false,
      tests: tests.map((test) => ({ ...nameOf(test), passed: passes(test.id) })),
    });
  }
}

const withNote = (result: RunResult, note: string): RunResult => ({
  ...result,
  detail: result.detail ? `${result.detail}; ${note}` : note,
});

/** Decides a run's result from its exit code and its reports. Reports can only turn a failure into a pass or a new run. */
export async function judgeTests(
  owner: RunOwner,
  run: ReportedRun,
  rerunTests?: RerunTests,
): Promise<RunResult> {
  const { n, report, exitCode } = run;
  const { db, queue } = owner.repository;
  const known = await findTests(
    db,
    queue,
    report.failed.map(({ id }) => id),
  );
  const inQuarantine = new Set([...known.values()].filter(isQuarantined).map(({ id }) => id));
  const outcome: TestOutcome = {
    report,
    exitCode,
    reruns: [],
    rerunSec: 0,
    quarantined: report.failed.filter(({ id }) => inQuarantine.has(id)).map(nameOf),
    blamed:
      run.result.status === 'passed'
        ? []
        : report.failed.map(({ id }) => id).filter((id) => !inQuarantine.has(id)),
  };
  const result = { ...run.result, tests: outcome };
  if (report.problem) return withNote(result, `${report.problem}, so landq goes by the exit code`);
  if (!mayExplainFailure(run)) return result;

  const failure = await describeFailure(owner, run, known, rerunTests !== undefined);
  const verdict = await rerunUntilVerdict(failure, n, outcome, rerunTests);
  if (verdict.next === 'pass') {
    outcome.blamed = [];
    const detail =
      outcome.reruns.length > 0 ? 'its flaky tests passed when rerun' : 'only quarantined tests failed';
    return { ...result, status: 'passed', detail };
  }
  if (verdict.next === 'build-again') {
    const tests: Rerun['tests'] = report.failed.map((test) => ({ ...nameOf(test), passed: false }));
    outcome.reruns.push({ build: n, whole: true, tests });
    return withNote({ ...result, runAgain: true }, 'that may be a flake, so it runs again as a whole');
  }

  outcome.blamed = verdict.tests.filter((id) => !inQuarantine.has(id));
  if (outcome.blamed.length > 0) return result;
  const doubt =
    failure.completeness === 'cut-short'
      ? 'other tests did not run'
      : 'it does not usually exit with that code';
  return withNote(result, `the tests that failed are quarantined, but ${doubt}`);
}
