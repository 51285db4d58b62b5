import { coversAll, type Scopes, sharedScope } from '../scopes';
import type { Batch, Path } from '../snapshot';
import { secondTryAfter } from '../verdicts/blame';
import type { BuildView } from '../verdicts/build-view';
import type { WantedPath } from './batch-plan';
import type { QueueState } from './queue-state';
import { TUNING } from './tuning';

/**
 * Whether a build that runs anyway can show that CI works, so that a failure needs no target check. After `[A]` has
 * failed, `[B]` will do. If two other changes have failed too, CI is probably down, and trying one change after another
 * would be slow.
 */
function anotherBuildWillTell(
  failure: BuildView,
  { evidence }: QueueState,
  essential: readonly WantedPath[],
  needed: ReadonlySet<BuildView>,
): boolean {
  const lacksBatch = (batches: readonly Batch[]): boolean => batches.every((batch) => batch !== failure.last);
  const failedToo = (build: BuildView): boolean =>
    build.unconfirmed &&
    lacksBatch(build.inFlight) &&
    sharedScope(build.covers, failure.covers) !== undefined;
  if (new Set(evidence.builds.filter(failedToo).map(({ inFlight }) => inFlight[0])).size > 1) return false;

  const failedSec = failure.record.unconfirmedSinceSec ?? Infinity;
  const laterBuilds = [...needed]
    .filter((build) => build.status === 'running' && build.record.startedSec >= failedSec)
    .map(({ inFlight, covers }) => ({ batches: inFlight, covers }));
  return [...laterBuilds, ...essential].some(
    ({ batches, covers }) => lacksBatch(batches) && coversAll(covers, failure.covers),
  );
}

/** In a busy lane the next change is likely to come soon, and its build will do. The end of a build brings a new plan. */
function mayWaitForArrival({ last, record, covers }: BuildView, { snapshot, evidence }: QueueState): boolean {
  if (!last || last.estimateIsGuess) return false;
  const graceSec = TUNING.checkGraceShare * last.estimateSec;
  const isBusy = evidence.builds.some(
    (build) => build.status === 'running' && build.last && coversAll(build.covers, covers),
  );
  return (
    isBusy && graceSec > TUNING.minGainSec && snapshot.nowSec < (record.unconfirmedSinceSec ?? 0) + graceSec
  );
}

/** Whether stopping a check saves more CI time than it adds to the wait for a rejection. */
function hasFarToGo({ record }: BuildView, accused: Batch | undefined, { snapshot }: QueueState): boolean {
  if (!accused || accused.estimateIsGuess) return false;
  const ranSec = snapshot.nowSec - record.startedSec;
  return accused.estimateSec - ranSec > Math.max(ranSec, TUNING.minGainSec);
}

/**
 * Returns the builds of the target alone to start: those that must pass before a batch is blamed, and those that
 * try a red target again. The second tries of doubted failures go with them. It adds the running ones that it relies on to `needed`.
 */
export function targetChecks(
  state: QueueState,
  essential: readonly WantedPath[],
  needed: Set<BuildView>,
): Path[] {
  const checks: Path[] = [];
  const sameScopes = (a: Scopes, b: Scopes): boolean => coversAll(a, b) && coversAll(b, a);
  const running = state.evidence.builds.filter((build) => build.status === 'running' && build.isTargetCheck);

  function keepOrStart(covers: Scopes, willDo: (check: BuildView) => boolean, shouldStart = true): void {
    const check = running.find(willDo);
    if (check) needed.add(check);
    else if (
      shouldStart &&
      !checks.some((path) => path.batches.length === 0 && sameScopes(path.covers, covers))
    )
      checks.push({ batches: [], vouches: 0, covers });
  }
  const checkPresentTip = (covers: Scopes): void =>
    keepOrStart(covers, (check) => check.upToDate && sharedScope(check.covers, covers) !== undefined);

  for (const covers of state.blame.needsTargetCheck.values()) checkPresentTip(covers);
  for (const cause of new Set(state.blame.setAside.values())) {
    if (cause.isTargetCheck) {
      if (cause.record.recheckDue) checkPresentTip(cause.covers);
      continue;
    }
    if (cause.record.doubted && cause.last) {
      const secondTry = secondTryAfter(cause, state.evidence);
      if (secondTry) needed.add(secondTry);
      else checks.push({ batches: [cause.last.id], vouches: 1, covers: cause.last.scopes });
      continue;
    }
    // Only CI is in doubt here, so the check still counts after the target has moved on.
    const confirms = (check: BuildView): boolean =>
      check.record.startedSec >= (cause.record.unconfirmedSinceSec ?? 0) &&
      coversAll(check.covers, cause.covers);
    const isSpare = anotherBuildWillTell(cause, state, essential, needed);
    const isWorthKeeping = (check: BuildView): boolean => !isSpare || !hasFarToGo(check, cause.last, state);
    keepOrStart(
      cause.covers,
      (check) => confirms(check) && isWorthKeeping(check),
      !isSpare && !mayWaitForArrival(cause, state),
    );
  }
  return checks;
}
