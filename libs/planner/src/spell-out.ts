import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Snapshot } from './snapshot';

/**
 * Replaces `['*']` in batches and jobs by `*` followed by every scope that the snapshot names. From here on, `*`
 * by itself stands for the scopes that nobody has named.
 *
 * Say that A affects everything, and D lands ahead of it in `docs`. `[A]` is then out of date in `docs` alone, and
 * `[A,D]` has tested that, so A lands with no new build.
 */
export function spellOutEveryScope(snapshot: Snapshot): Snapshot {
  const { batches, jobs, target } = snapshot;
  if (!batches.some(({ scopes }) => isEvery(scopes)) && !jobs.some(({ covers }) => isEvery(covers)))
    return snapshot;

  const names = new Set([EVERY_SCOPE]);
  for (const { scopes } of [...batches, ...target.moves]) for (const scope of scopes) names.add(scope);
  for (const { covers } of jobs) for (const scope of covers) names.add(scope);
  if (names.size === 1) return snapshot;

  const all = [...names];
  return {
    ...snapshot,
    batches: batches.map((batch) => (isEvery(batch.scopes) ? { ...batch, scopes: all } : batch)),
    jobs: jobs.map((job) => (isEvery(job.covers) ? { ...job, covers: all } : job)),
  };
}

/** Undoes the spelling out, for a list that leaves the planner. */
export const shortForm = (scopes: Scopes): Scopes => (isEvery(scopes) ? [EVERY_SCOPE] : scopes);
