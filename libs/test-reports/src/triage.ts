/** A whole run that has failed, and whose reports name the failed tests. */
export interface FailedRun {
  /** The IDs of the failed tests. */
  failed: readonly string[];
  /** Whether a test is known to flake, or is quarantined. */
  isUnreliable(test: string): boolean;
  /** The failed tests of each whole run of the same content that led to this one. */
  earlier: readonly (readonly string[])[];
  /** The failed tests can be run by themselves. */
  canRerun: boolean;
}

/** No verdict is a pass: a failed run says nothing about the steps that it never reached. */
export type TriageVerdict = { next: 'repeat' } | { next: 'fail'; tests: readonly string[] };

export type TriageStep = TriageVerdict | { next: 'rerun'; tests: readonly string[] };

const MAX_REPEATS = 3;

/** Decides what follows a failed run. The live queue and the simulator both call this. */
export function triage({ failed, isUnreliable, earlier, canRerun }: FailedRun): TriageStep {
  const suspects = failed.filter((test) => !isUnreliable(test));
  const mayRepeat = earlier.length < MAX_REPEATS;
  if (suspects.length === 0) return mayRepeat ? { next: 'repeat' } : { next: 'fail', tests: failed };

  // A test that fails in two whole runs is broken, even if it passes by itself.
  const failedTwice = suspects.filter((test) => earlier.some((run) => run.includes(test)));
  if (failedTwice.length > 0) return { next: 'fail', tests: failedTwice };
  return { next: canRerun && mayRepeat ? 'rerun' : 'fail', tests: suspects };
}

/** Decides what follows a rerun, from those of its tests that failed again. */
export const triageRerun = (failedAgain: readonly string[]): TriageVerdict =>
  failedAgain.length > 0 ? { next: 'fail', tests: failedAgain } : { next: 'repeat' };
