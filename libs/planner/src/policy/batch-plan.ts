import type { Scopes } from '../scopes';
import type { Batch } from '../snapshot';
import type { BuildInLine } from '../verdicts/build-in-line';

/** A path whose result the policy wants to know. */
export interface WantedPath {
  head: Batch;
  /** Its batches in line order, with the head last. */
  batches: readonly Batch[];
  covers: Scopes;
  /** The finished or running builds that give its result. It is undefined if a new build is needed. */
  decidedBy: readonly BuildInLine[] | undefined;
}

/** The paths that the policy wants built for one batch. */
export interface BatchPlan {
  batch: Batch;
  dependencies: readonly Batch[];
  likeliest: WantedPath;
  /** The further paths that must pass for it to land ahead of some of its dependencies. */
  overtakingPaths: WantedPath[];
  /** Whether it overtakes because of its priority, in which case the cost of the builds is ignored. */
  overtakesByPriority: boolean;
}
