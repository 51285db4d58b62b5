/** Which tests a run reported, in a form that is small enough to keep for every run. */
export interface Census {
  /** Each test is counted in one bucket, which the hash of its name picks. */
  buckets: number[];
  files: number;
  /** The last test that was reported is a failure. */
  endsInFailure: boolean;
}

/**
 * - `whole`: it has every test of an earlier pass.
 * - `unknown`: there is no earlier pass, or tests are missing that the change may have renamed or deleted.
 * - `cut-short`: tests are missing, and the run seems to have stopped at its failure.
 */
export type Completeness = 'whole' | 'unknown' | 'cut-short';

export const BUCKETS = 128;

/**
 * Compares a failed run with the latest passes of the same scopes. After `test-web && test-api`, a flake in the first
 * means that the second never ran, so a rerun of the flaky test would prove too little.
 */
export function completenessOf(run: Census, passes: readonly Census[]): Completeness {
  if (passes.length === 0) return 'unknown';
  if (passes.some((pass) => pass.buckets.every((count, at) => count <= (run.buckets[at] ?? 0))))
    return 'whole';
  return run.endsInFailure || passes.every((pass) => pass.files > run.files) ? 'cut-short' : 'unknown';
}
