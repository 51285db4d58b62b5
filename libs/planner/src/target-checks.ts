import type { WantedPath } from './batch-plan';
import type { BuildView } from './build-view';
import type { QueueState } from './queue-state';
import { coversAll, type Scopes, sharedScope } from './scopes';
import type { Batch, Path } from './snapshot';

/**
 * Whether a build that runs anyway can show that CI works, so that the batch's failure needs no target check. If
 * a build without the batch has failed too, CI is probably down, and trying one change after another would be slow.
 */
function anotherBuildWillTell(
  batchId: number,
  { blame, evidence }: QueueState,
  essential: readonly WantedPath[],
  needed: ReadonlySet<BuildView>,
): boolean {
  const failure = blame.awaitsAnyPass.get(batchId);
  if (!failure) return false;
  const lacksBatch = (batches: readonly Batch[]): boolean => batches.every(({ id }) => id !== batchId);
  if (evidence.builds.some((build) => build.unconfirmed && lacksBatch(build.inFlight))) return false;

  const failedSec = failure.record.unconfirmedSinceSec ?? Infinity;
  const laterBuilds = [...needed]
    .filter((build) => build.status === 'running' && build.record.startedSec >= failedSec)
    .map(({ inFlight, covers }) => ({ batches: inFlight, covers }));
  return [...laterBuilds, ...essential].some(
    ({ batches, covers }) => lacksBatch(batches) && coversAll(covers, failure.covers),
  );
}

/**
 * Returns the builds of the target alone to start: those that must pass before a batch is blamed, and those that
 * try a red target again. It adds the running ones that it relies on to `needed`.
 */
export function targetChecks(
  state: QueueState,
  essential: readonly WantedPath[],
  needed: Set<BuildView>,
): Path[] {
  const checks: Path[] = [];
  const sameScopes = (a: Scopes, b: Scopes): boolean => coversAll(a, b) && coversAll(b, a);
  const running = state.evidence.builds.filter(
    (build) => build.status === 'running' && build.isTargetCheck && build.upToDate,
  );

  function keepOrStart(covers: Scopes, shouldStart: () => boolean): void {
    const check = running.find((build) => sharedScope(build.covers, covers));
    if (check) needed.add(check);
    else if (!checks.some((path) => sameScopes(path.covers, covers)) && shouldStart()) {
      checks.push({ batches: [], vouches: 0, covers });
    }
  }

  for (const [batchId, covers] of state.blame.needsTargetCheck) {
    keepOrStart(covers, () => !anotherBuildWillTell(batchId, state, essential, needed));
  }
  for (const failedCheck of new Set(state.blame.blockedByRedTarget.values())) {
    if (failedCheck.record.recheckDue) keepOrStart(failedCheck.covers, () => true);
  }
  return checks;
}
