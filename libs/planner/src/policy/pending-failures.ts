import { byId } from '../lists';
import type { Batch } from '../snapshot';
import type { BuildInLine } from '../verdicts/build-in-line';
import type { PendingFailures } from '../verdicts/landing';
import type { Line } from '../verdicts/line';
import { TUNING } from './tuning';

/**
 * Sorts the failed batches by how long they must wait for their verdict. Say that `[A,B]` has failed while `[A]` still
 * runs. If C lands ahead of B, that failure is out of date, and B has to be built and fail again. That is worth it
 * only if `[A]` has a long way to go.
 */
export function findPendingFailures({ snapshot: { nowSec }, blame, graph, evidence }: Line): PendingFailures {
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
    const isOwnFailure = (build: BuildInLine): boolean =>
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
