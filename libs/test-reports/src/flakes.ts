/** What is counted for a test, from its first failure on. */
export interface TestCounts {
  /** The whole runs in which it passed or failed. */
  runs: number;
  flakes: number;
  /** The whole runs that it has passed since its last flake. */
  cleanRuns: number;
}

/** When more tests than this fail together, they have a common cause, and none of them is taken to have flaked. */
export const MAX_FLAKES_IN_A_RUN = 20;

const RECOVERY = { usualGaps: 10, minRuns: 200, maxRuns: 2_000 };

/** A test that flaked in one run of 20 counts as mended after 200 passes in a row, which is ten of its usual gaps. */
export function runsToRecover({ runs, flakes, cleanRuns }: TestCounts): number {
  const usualGap = (runs - cleanRuns) / flakes;
  return Math.min(RECOVERY.maxRuns, Math.max(RECOVERY.minRuns, Math.ceil(RECOVERY.usualGaps * usualGap)));
}

export const isFlaky = (counts: TestCounts): boolean =>
  counts.flakes > 0 && counts.cleanRuns < runsToRecover(counts);
