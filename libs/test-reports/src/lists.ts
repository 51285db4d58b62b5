import type { ReportedFailure } from './report';

export type ListedTest = Omit<ReportedFailure, 'message'>;

/** Keeps a pattern for 100 tests within the size that Linux allows one variable. */
const MAX_PATTERN_LENGTH = 200;

/** The format of the files `LANDQ_FAILED_TESTS` and `LANDQ_QUARANTINED_TESTS`. */
export const testListOf = (tests: ListedTest[]): string =>
  tests
    .map(({ suite, classname, name, file }) => `${JSON.stringify({ suite, classname, name, file })}\n`)
    .join('');

/** A regular expression for a JavaScript runner's name filter. It matches these tests, and may match others. */
export function namePatternOf(tests: ListedTest[]): string {
  const patterns = tests.map(({ name }) =>
    // Vitest's report puts " > " between a suite and its test, and its filter does not.
    [...(name.split(' > ').at(-1) ?? '').trim()]
      .slice(0, MAX_PATTERN_LENGTH)
      .join('')
      .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
      .replaceAll('\0', '\\x00'),
  );
  // The group keeps a name that begins with a dash from being read as a flag.
  return `(?:${patterns.join('|')})`;
}
