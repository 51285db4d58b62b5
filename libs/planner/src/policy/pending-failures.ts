import type { Layout } from '../layout';
import { byId } from '../lists';
import type { Batch } from '../snapshot';
import type { JobInLine } from '../verdicts/job-in-line';
import type { PendingFailures } from '../verdicts/landing';
import type { Line } from '../verdicts/line';
import { TUNING } from './tuning';

/**
 * Sorts the failed batches by how long they must wait for their verdict. Say that `[A,B]` has failed while `[A]` still
 * runs. If C lands ahead of B, that failure is out of date, and B has to be built and fail again. That is worth it
 * only if `[A]` has a long way to go.
 */
export function findPendingFailures(
  { snapshot: { nowSec }, blame, graph, evidence }: Line,
  layout: Layout,
): PendingFailures {
  const remainingBuildSec = (batch: Batch): number => {
    // Only a job that ends in this batch counts. Whether a later batch's job keeps running depends on the
    // result of this function, so counting it would start and stop that job for ever.
    const own = evidence.runningFor(batch).filter((job) => job.last === batch);
    return Math.max(
      0,
      ...own.map((job) => job.record.startedSec + layout.chainSec(job.covers, batch) - nowSec),
    );
  };

  const failed = new Set<Batch>();
  const verdictFarOff = new Set<Batch>();
  const verdictSoon = new Set<Batch>();
  const lastInFailures = evidence.jobs.flatMap(({ status, last }) =>
    status === 'failed' && last ? [last] : [],
  );
  for (const batch of [...new Set(lastInFailures)].sort(byId)) {
    // A failure is not counted against this batch if the job also contains an earlier batch that failed.
    const isOwnFailure = (job: JobInLine): boolean =>
      job.status === 'failed' &&
      job.last === batch &&
      (job.upToDate || evidence.isLikelyToFailAgain(job)) &&
      !job.inFlight.some((other) => failed.has(other));
    if (!evidence.containing(batch).some(isOwnFailure)) continue;
    failed.add(batch);
    if (blame.needsTargetCheck.has(batch.id) || evidence.isVouchedFor(batch)) continue;

    const waitSec = Math.max(0, ...(graph.dependenciesOf(batch) ?? []).map(remainingBuildSec));
    if (waitSec > TUNING.minGainSec + TUNING.farOffBuildShare * batch.estimateSec) verdictFarOff.add(batch);
    else verdictSoon.add(batch);
  }
  return { verdictFarOff, verdictSoon };
}
