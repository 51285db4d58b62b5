import { touchingAny } from '../lists';
import type { Scopes } from '../scopes';
import type { Batch } from '../snapshot';
import type { JobInLine } from '../verdicts/job-in-line';

/** A path whose result the policy wants to know. */
export interface WantedPath {
  head: Batch;
  /** Its batches in line order, with the head last. */
  batches: readonly Batch[];
  /** The finished, running and waiting jobs that give its result, or a part of it. */
  jobs: readonly JobInLine[];
  /** What each further job that it needs would cover. */
  toStart: readonly Scopes[];
}

/** Whether every job that the path needs exists. */
export const isBuilt = ({ toStart }: WantedPath): boolean => toStart.length === 0;

/** Two paths of one head may need the same job, since a job sees only the batches that change what it reads. */
export const contentKey = ({ batches }: WantedPath, covers: Scopes): string =>
  `${touchingAny(batches, covers).map(({ id }) => id)} ${covers[0]}`;

/** The paths that the policy wants built for one batch. */
export interface BatchPlan {
  batch: Batch;
  dependencies: readonly Batch[];
  likeliest: WantedPath;
  /** The further paths that must pass for it to land ahead of some of its dependencies. */
  overtakingPaths: WantedPath[];
  /** Whether those paths get slots as a likeliest path does. That is so for priority, and for jobs, which cost little. */
  overtakesUrgently: boolean;
}
