import {
  type FailedTest,
  isFailure,
  jobLabel,
  type Reason,
  type RejectionKind,
  shortened,
  testLabel,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { jobNameOf, likenessOf, logExcerpt, MAX_ALIKE, messageExcerpt } from '@landq/runs';
import { type BuildRow, findTestsOfJob, type JobRow } from '@landq/storage';

const MAX_NAMED = 10;
const MAX_PATHS = 100;
const MAX_LABEL_LENGTH = 200;
const MAX_KINDS = 3;

export function listOf(items: string[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '';
  return items.slice(0, MAX_NAMED).join(', ') + more;
}

/** The failed tests that the job's failure is put down to. */
async function blamedTests(db: Sql, job: JobRow): Promise<FailedTest[]> {
  const { report, blamed = [] } = (await findTestsOfJob(db, job)) ?? {};
  return (report?.failed ?? [])
    .filter(({ id }) => blamed.includes(id))
    .map(({ classname, name, message }) => ({ classname, name, message }));
}

const labelOf = (test: FailedTest): string => shortened(testLabel(test), MAX_LABEL_LENGTH);

/** Tests that fail alike share one message. A few kinds of failure are shown, and a few tests of each. */
export function describeTests(tests: FailedTest[]): string {
  const kinds = new Map<string, FailedTest[]>();
  for (const test of tests) {
    const kind = likenessOf(messageExcerpt(test.message).join('\n').replaceAll(test.name, ''));
    kinds.set(kind, [...(kinds.get(kind) ?? []), test]);
  }
  const shown = [...kinds.values()].slice(0, MAX_KINDS);
  const lines = shown.flatMap((alike) => [
    ...alike
      .slice(0, 1)
      .flatMap((test) => [labelOf(test), ...messageExcerpt(test.message).map((line) => `  ${line}`)]),
    ...alike.slice(1, MAX_ALIKE).map((test) => `${labelOf(test)}, likewise`),
    ...(alike.length > MAX_ALIKE ? [`and ${alike.length - MAX_ALIKE} more like it`] : []),
  ]);
  const others = [...kinds.values()].slice(MAX_KINDS).flat().map(labelOf);
  const rest = others.length > MAX_ALIKE ? [`and ${others.length - MAX_ALIKE} more`] : [];
  return [...lines, ...others.slice(0, MAX_ALIKE), ...rest].join('\n');
}

function nameTests([first, ...others]: [FailedTest, ...FailedTest[]]): string {
  const name = JSON.stringify(labelOf(first));
  return `test ${name}${others.length > 0 ? ` and ${others.length} more` : ''}`;
}

/**
 * Says what went wrong in a build on top of `base`. `job` is the one that ended it, if any did. The reason goes on with
 * the failed tests, or else with lines of the log.
 */
export async function reasonForFailure(
  tx: Sql,
  build: BuildRow,
  job: JobRow | undefined,
  base: string,
): Promise<Reason & { kind: RejectionKind }> {
  if (build.conflict) {
    const { paths } = build.conflict;
    const where = paths.length > 0 ? `it conflicts in ${listOf(paths)}` : 'the two share no history';
    const message = `It does not apply on ${base}: ${where}.`;
    return { kind: 'conflict', message, build: build.n, paths: paths.slice(0, MAX_PATHS) };
  }

  const source = { build: build.n, job: job?.n };
  const label = job?.name ? `The job ${jobLabel(jobNameOf(job))}` : undefined;
  const says = (verb: string): string =>
    label ? `${label} ${verb} in build ${build.n},` : `Build ${build.n} ${verb}`;
  if (!job || !isFailure(job.status)) {
    const why = [(job ?? build).detail ?? 'CI cancelled it', job?.url].filter(Boolean).join(', ');
    return { kind: 'build-failed', message: `${says('gave no verdict')} on ${base}: ${why}.`, ...source };
  }

  const timedOut = job.status === 'timed-out';
  const how = [job.detail, job.url].filter(Boolean).join(', ');
  const where = `on ${base}${how ? ` (${how})` : ''}`;
  const kind = timedOut ? 'build-timeout' : 'build-failed';
  const tests = await blamedTests(tx, job);
  const [first, ...others] = tests;
  if (first) {
    const named = nameTests([first, ...others]);
    const headline = label ? says(`failed the ${named}`) : `The ${named} failed in build ${build.n},`;
    return { kind, message: `${headline} ${where}.\n${describeTests(tests)}`, ...source, tests };
  }
  const summary = `${says(timedOut ? 'timed out' : 'failed')} ${where}.`;
  const tail = await logExcerpt(tx, job);
  return { kind, message: tail ? `${summary}\n${tail}` : summary, ...source };
}
