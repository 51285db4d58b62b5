import { createHash } from 'node:crypto';
import { FailedTest, LIMITS, type TestName } from '@landq/contracts';
import { BUCKETS } from '@landq/flakes';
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
  buckets: z.array(z.number()),
  endsInFailure: z.boolean(),
  /** Why the reports cannot be relied on. Their failures are still real. */
  problem: z.string().optional(),
});
export type ReportSummary = z.infer<typeof ReportSummary>;

export interface TestReport extends ReportSummary {
  /** How many tests of each ID passed. Two tests may have the same name. */
  passes: Map<string, number>;
}

export const emptyReport = (): TestReport => ({
  bytes: 0,
  files: 0,
  tests: 0,
  failedCount: 0,
  failed: [],
  buckets: Array<number>(BUCKETS).fill(0),
  endsInFailure: false,
  passes: new Map(),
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

const shortened = (text: string): string => text.slice(0, LIMITS.testNameLength);

export interface TestCase extends Omit<ReportedFailure, 'id'> {
  outcome: 'passed' | 'failed' | 'skipped';
}

export function addTestCase(report: TestReport, { outcome, ...test }: TestCase): void {
  const [classname, name, suite] = [shortened(test.classname), shortened(test.name), shortened(test.suite)];
  const id = testId({ classname, name });
  report.tests++;
  if (outcome === 'skipped') return;

  const bucket = parseInt(id.slice(0, 4), 16) % BUCKETS;
  report.buckets[bucket] = (report.buckets[bucket] ?? 0) + 1;
  report.endsInFailure = outcome === 'failed';
  if (outcome === 'passed') return void report.passes.set(id, (report.passes.get(id) ?? 0) + 1);

  // A runner that retries a test by itself reports each attempt.

  if (report.failed.some((other) => other.id === id && other.suite === suite)) return;
  if (++report.failedCount > LIMITS.failedTests) return;
  report.failed.push({
    id,
    suite: copyOf(suite),
    classname: copyOf(classname),
    name: copyOf(name),
    message: copyOf(test.message),
    ...(test.file && { file: copyOf(shortened(test.file)) }),
  });
}
