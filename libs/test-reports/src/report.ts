import { createHash } from 'node:crypto';
import { FailedTest, LIMITS, type TestName } from '@landq/contracts';
import { z } from 'zod';

const ReportedFailure = FailedTest.extend({ id: z.string(), suite: z.string(), file: z.string().optional() });
export type ReportedFailure = z.infer<typeof ReportedFailure>;

/** What all the reports of one run say, in a size that does not grow with the number of tests. */
export const ReportSummary = z.object({
  bytes: z.number(),
  files: z.number(),
  tests: z.number(),
  failedCount: z.number(),
  /** The first failures, up to `LIMITS.failedTests`. */
  failed: z.array(ReportedFailure),
  /** The first tests that failed and then passed when the runner itself retried them. */
  retried: z.array(ReportedFailure).default([]),
  /** Why the reports cannot be relied on. Their failures are still real. */
  problem: z.string().optional(),
});
export type ReportSummary = z.infer<typeof ReportSummary>;

export interface TestReport extends ReportSummary {
  /** The IDs that have a pass. Another test of the same name may have failed. */
  passes: Set<string>;
}

export const emptyReport = (): TestReport => ({
  bytes: 0,
  files: 0,
  tests: 0,
  failedCount: 0,
  failed: [],
  retried: [],
  passes: new Set(),
});

export const testId = ({ classname, name }: TestName): string =>
  createHash('sha1')
    .update(JSON.stringify([classname, name]))
    .digest()
    .toString('hex', 0, 8);

/** A test has passed only if every test of its name has, and all failures are known. */
export const hasPassed = (report: TestReport, id: string): boolean =>
  report.passes.has(id) &&
  report.failedCount === report.failed.length &&
  !report.failed.some((failure) => failure.id === id);

/** Copies a string, since a part of a longer string keeps all of that in memory. */
const copyOf = (text: string): string => Buffer.from(text).toString();

const shortened = (text: string): string => copyOf(text.slice(0, LIMITS.testNameLength));

export interface TestCase extends Omit<ReportedFailure, 'id'> {
  outcome: 'passed' | 'retried' | 'failed' | 'skipped';
}

export function addTestCase(report: TestReport, { outcome, ...test }: TestCase): void {
  report.tests++;
  if (outcome === 'skipped') return;
  const [classname, name] = [shortened(test.classname), shortened(test.name)];
  const id = testId({ classname, name });
  if (outcome !== 'failed') report.passes.add(id);
  if (outcome === 'passed') return;

  const suite = shortened(test.suite);
  const list = outcome === 'failed' ? report.failed : report.retried;
  // A runner that retries a test by itself may report each attempt.
  if (list.some((other) => other.id === id && other.suite === suite)) return;
  if (outcome === 'failed') report.failedCount++;
  if (list.length >= LIMITS.failedTests) return;
  list.push({
    id,
    suite,
    classname,
    name,
    message: copyOf(test.message),
    ...(test.file && { file: shortened(test.file) }),
  });
}

/**
 * gotestsum and Gradle report each attempt as a test of its own. That looks like two tests of one name, so the failure
 * is taken for a retried one only in a run that has passed.
 */
export function withRetriesOfPass(report: TestReport): TestReport {
  const retried = report.failed.filter(({ id }) => report.passes.has(id));
  return {
    ...report,
    failed: report.failed.filter((test) => !retried.includes(test)),
    failedCount: report.failedCount - retried.length,
    retried: [...report.retried, ...retried].slice(0, LIMITS.failedTests),
  };
}

/** The IDs of the failed tests, if there are some and the report lists them all. */
export const failedTestsOf = ({ failed, failedCount }: TestReport): string[] | undefined =>
  failed.length > 0 && failed.length === failedCount ? failed.map(({ id }) => id) : undefined;
