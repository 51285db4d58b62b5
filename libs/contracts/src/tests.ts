import { z } from 'zod';
import { LIMITS } from './limits';
import { Time } from './values';

/** A test is known by these two attributes of its JUnit `testcase`. */
export const TestName = z.object({ classname: z.string(), name: z.string() });
export type TestName = z.infer<typeof TestName>;

export const FailedTest = TestName.extend({ message: z.string() });
export type FailedTest = z.infer<typeof FailedTest>;

/** Jest gives a test's full name as both attributes, and Node's runner gives every test the class `test`. */
export const testLabel = ({ classname, name }: TestName): string =>
  (name.includes(classname) || classname === 'test' ? name : `${classname} › ${name}`)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();

export const Rerun = z.object({
  build: z.number().describe('The build in which the tests had failed'),
  whole: z.boolean().describe('The whole build ran again, and not only these tests'),
  tests: z.array(TestName.extend({ passed: z.boolean() })),
});
export type Rerun = z.infer<typeof Rerun>;

/** The failures that a landing's builds had on the way to their passes, and the tests that they did without. */
export const ForgivenTests = z.object({
  reruns: z.array(Rerun),
  quarantined: z.array(TestName).describe('The quarantined tests that were left out, or failed'),
});
export type ForgivenTests = z.infer<typeof ForgivenTests>;

export const TestState = z.enum(['quarantined', 'flaky', 'failing', 'passing']);
export type TestState = z.infer<typeof TestState>;

export const TestFailure = z.object({
  kind: z.enum(['build', 'validation']),
  id: z.number(),
  at: z.string(),
  outcome: z
    .enum(['failed', 'passed-rerun', 'flaked', 'quarantined'])
    .describe('`passed-rerun` becomes `flaked` once the same content has passed and is on the target'),
});
export type TestFailure = z.infer<typeof TestFailure>;

export const Quarantine = z.object({ reason: z.string(), by: z.string(), at: z.string(), until: z.string() });
export type Quarantine = z.infer<typeof Quarantine>;

export const TestView = TestName.extend({
  id: z.string(),
  label: z.string(),
  state: TestState,
  runs: z.number().describe('Whole runs, from its first failure on'),
  failures: z.number(),
  flakes: z.number(),
  rejections: z.number().describe('The requests that it rejected, and that later landed unchanged'),
  ciSec: z.number().describe('The CI time that its flakes have cost'),
  waitSec: z.number().describe('The time that its flakes have added, summed over the requests that waited'),
  message: z.string().describe('The message of its last failure'),
  history: z.array(TestFailure).describe('Its latest failures, newest first'),
  quarantine: Quarantine.nullable(),
});
export type TestView = z.infer<typeof TestView>;

export const NewQuarantine = z.strictObject({
  test: z
    .string()
    .min(1)
    .max(2 * LIMITS.testNameLength)
    .describe("The test's ID, name or label"),
  classname: z
    .string()
    .max(LIMITS.testNameLength)
    .optional()
    .describe('With this, `test` is a name, and the test need not have failed yet'),
  reason: z.string().trim().min(1, 'must say why').max(LIMITS.pauseReasonLength),
  until: Time,
});
export type NewQuarantine = z.infer<typeof NewQuarantine>;

export const ReportsView = z.object({
  tests: z.number().describe("The tests in all of the run's reports so far"),
  failed: z.number(),
});
export type ReportsView = z.infer<typeof ReportsView>;
