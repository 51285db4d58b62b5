import type { Completeness } from './completeness';

export type Standing = 'steady' | 'flaky' | 'quarantined';

/** A whole run that has failed, and whose reports name the failed tests. */
export interface FailedRun {
  /** The standing of each failed test, by its ID. */
  failed: ReadonlyMap<string, Standing>;
  completeness: Completeness;
  /** How many whole runs of the same content have failed just before this one. */
  earlierRuns: number;
  /** The tests that failed in those. */
  failedBefore: ReadonlySet<string>;
  /** The failed tests can be run by themselves. */
  canRerun: boolean;
}

export type TriageVerdict =
  | { next: 'pass' }
  /** Only another whole run can tell. */
  | { next: 'build-again' }
  | { next: 'fail'; tests: string[] };

export type TriageStep = TriageVerdict | { next: 'rerun'; tests: string[] };

const RERUNS = { steady: 1, flaky: 3, quarantined: 0 };
/** The most whole runs of one content that tests can cause. */
const MAX_WHOLE_RUNS = 3;

/**
 * Decides what follows a failed run. `reruns` has the tests that passed in each rerun so far. The live queue and the
 * simulator both call this until it gives a verdict.
 */
export function triage(run: FailedRun, reruns: readonly ReadonlySet<string>[]): TriageStep {
  const standingOf = (test: string): Standing => run.failed.get(test) ?? 'steady';
  const all = [...run.failed.keys()];
  const counted = all.filter((test) => standingOf(test) !== 'quarantined');
  if (counted.length === 0)
    return run.completeness === 'cut-short' ? { next: 'fail', tests: all } : { next: 'pass' };

  const steady = counted.filter((test) => standingOf(test) === 'steady');
  // A test that fails in two whole runs is broken, even if it passes by itself.
  const failedTwice = steady.filter((test) => run.failedBefore.has(test));
  if (failedTwice.length > 0) return { next: 'fail', tests: failedTwice };

  const buildAgain: TriageVerdict =
    run.earlierRuns + 1 < MAX_WHOLE_RUNS ? { next: 'build-again' } : { next: 'fail', tests: counted };
  if (!run.canRerun) return steady.length > 0 ? { next: 'fail', tests: counted } : buildAgain;

  const failing = counted.filter((test) => !reruns.some((passed) => passed.has(test)));
  if (failing.some((test) => reruns.length >= RERUNS[standingOf(test)]))
    return { next: 'fail', tests: failing };
  if (failing.length > 0) return { next: 'rerun', tests: failing };
  return steady.length === 0 && run.completeness === 'whole' ? { next: 'pass' } : buildAgain;
}
