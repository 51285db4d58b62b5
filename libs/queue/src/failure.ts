import { type FailedTest, isFailure, type Reason, type RejectionKind, testLabel } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { logExcerpt } from '@landq/runs';
import { type BuildRow, findTestsOfRun } from '@landq/storage';

const MAX_NAMED = 10;
const MAX_PATHS = 100;
const MAX_LABEL_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 600;
const MAX_MESSAGE_LINES = 8;

export function listOf(items: string[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '';
  return items.slice(0, MAX_NAMED).join(', ') + more;
}

/** The failed tests that the build's failure is put down to. */
async function blamedTests(db: Sql, build: BuildRow): Promise<FailedTest[]> {
  const { report, blamed = [] } = (await findTestsOfRun(db, { ...build, kind: 'build' })) ?? {};
  return (report?.failed ?? [])
    .filter(({ id }) => blamed.includes(id))
    .map(({ classname, name, message }) => ({ classname, name, message }));
}

function describeTests(tests: FailedTest[]): string {
  const shown = tests.slice(0, MAX_NAMED).map((test) => {
    const lines = test.message.slice(0, MAX_MESSAGE_LENGTH).split('\n').slice(0, MAX_MESSAGE_LINES);
    return [testLabel(test), ...lines.map((line) => `  ${line}`.trimEnd())].join('\n').trimEnd();
  });
  return [...shown, ...(tests.length > MAX_NAMED ? [`and ${tests.length - MAX_NAMED} more`] : [])].join('\n');
}

function headlineOf([first, ...others]: [FailedTest, ...FailedTest[]]): string {
  const name = JSON.stringify(testLabel(first).slice(0, MAX_LABEL_LENGTH));
  return `The test ${name}${others.length > 0 ? ` and ${others.length} more` : ''} failed`;
}

/** Says what went wrong in a build on top of `base`. It goes on with the failed tests, or else with lines of the log. */
export async function reasonForFailure(
  tx: Sql,
  build: BuildRow,
  base: string,
): Promise<Reason & { kind: RejectionKind }> {
  if (build.status === 'conflict') {
    const { paths } = build.conflict;
    const where = paths.length > 0 ? `it conflicts in ${listOf(paths)}` : 'the two share no history';
    const message = `It does not apply on ${base}: ${where}.`;
    return { kind: 'conflict', message, build: build.n, paths: paths.slice(0, MAX_PATHS) };
  }

  if (!isFailure(build.status)) {
    const why = [build.detail ?? 'CI cancelled it', build.url].filter(Boolean).join(', ');
    return {
      kind: 'build-failed',
      message: `Build ${build.n} gave no verdict on ${base}: ${why}.`,
      build: build.n,
    };
  }

  const timedOut = build.status === 'timed-out';
  const how = [build.detail, build.url].filter(Boolean).join(', ');
  const where = `on ${base}${how ? ` (${how})` : ''}`;
  const kind = timedOut ? 'build-timeout' : 'build-failed';
  const tests = await blamedTests(tx, build);
  const [first, ...others] = tests;
  if (first) {
    const headline = `${headlineOf([first, ...others])} in build ${build.n}, ${where}.`;
    return { kind, message: `${headline}\n${describeTests(tests)}`, build: build.n, tests };
  }
  const summary = `Build ${build.n} ${timedOut ? 'timed out' : 'failed'} ${where}.`;
  const tail = await logExcerpt(tx, { ...build, kind: 'build' });
  return { kind, message: tail ? `${summary}\n${tail}` : summary, build: build.n };
}
