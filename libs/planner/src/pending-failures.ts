import type { Blame } from './blame';
import type { BuildView } from './build-view';
import type { DependencyGraph } from './dependency-graph';
import type { Evidence } from './evidence';
import { byId } from './lists';
import type { Batch } from './snapshot';
import { TUNING } from './tuning';

/**
 * The batches that have failed a build and wait for their dependencies before they can be rejected. If another
 * batch lands ahead of one, its failure is out of date, and it has to be built and fail again. That is worth
 * it only if it has a long wait anyway.
 */
export interface PendingFailures {
  /** These have a long wait, so other batches may land ahead of them without any build that contains them. */
  verdictFarOff: ReadonlySet<Batch>;
  /** These have a short wait, and no batch may overtake them. Otherwise a busy lane could delay them for ever. */
  verdictSoon: ReadonlySet<Batch>;
}

export function findPendingFailures(
  nowSec: number,
  blame: Blame,
  graph: DependencyGraph,
  evidence: Evidence,
): PendingFailures {
  const remainingBuildSec = (batch: Batch): number => {
    const build = evidence.vouchingFor(batch);
    // Only a build that ends in this batch counts. Whether a later batch's build keeps running depends on the
    // result of this function, so counting it would start and stop that build for ever.
    const isOwn = build?.status === 'running' && build.last === batch;
    return isOwn ? build.record.startedSec + batch.estimateSec - nowSec : 0;
  };

  const failed = new Set<Batch>();
  const verdictFarOff = new Set<Batch>();
  const verdictSoon = new Set<Batch>();
  const lastInFailures = evidence.builds.flatMap(({ status, last }) =>
    status === 'failed' && last ? [last] : [],
  );
  for (const batch of [...new Set(lastInFailures)].sort(byId)) {
    // A failure is not counted against this batch if the build also contains an earlier batch that failed.
    const isOwnFailure = (build: BuildView): boolean =>
      build.status === 'failed' &&
      build.last === batch &&
      (build.upToDate || evidence.isLikelyToFailAgain(build)) &&
      !build.inFlight.some((other) => failed.has(other));
    if (!evidence.containing(batch).some(isOwnFailure)) continue;
    failed.add(batch);
    if (blame.needsTargetCheck.has(batch.id) || evidence.vouchingFor(batch)?.status === 'passed') continue;

    const waitSec = Math.max(0, ...(graph.dependenciesOf(batch) ?? []).map(remainingBuildSec));
    if (waitSec > TUNING.minGainSec + TUNING.farOffBuildShare * batch.estimateSec) verdictFarOff.add(batch);
    else verdictSoon.add(batch);
  }
  return { verdictFarOff, verdictSoon };
}
