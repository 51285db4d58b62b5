import { coversAll, type Scopes, sharedScope } from '../scopes';
import type { Batch, Start } from '../snapshot';
import { shortForm } from '../spell-out';
import { containsSetAside } from '../verdicts/blame';
import type { BuildInLine } from '../verdicts/build-in-line';
import { followsUp } from '../verdicts/rule';
import type { WantedPath } from './batch-plan';
import type { QueueState } from './queue-state';
import { TUNING } from './tuning';

/**
 * Whether a build that runs anyway can show that CI works, so that a failure needs no target check. After `[A]` has
 * failed, `[B]` will do, if B can then land. If two other changes have failed too, CI is probably down, and trying one
 * change after another would be slow.
 */
function anotherBuildWillTell(
  failure: BuildInLine,
  { snapshot, evidence, controls, blame }: QueueState,
  essential: readonly WantedPath[],
  needed: ReadonlySet<BuildInLine>,
): boolean {
  if (snapshot.paused) return false;
  const mayLand = (batches: readonly Batch[]): boolean =>
    batches.length > 0 && batches.every(({ frozen, alone, untrusted }) => !frozen && !alone && !untrusted);
  const willTell = (build: BuildInLine): boolean =>
    mayLand(build.inFlight) &&
    !containsSetAside(build, blame) &&
    !build.record.saysNothingOfCi &&
    followsUp(build.record, failure.record);
  if (evidence.builds.some((build) => build.status === 'passed' && willTell(build))) return true;

  const failedToo = (build: BuildInLine): boolean =>
    build.status === 'failed' &&
    build.inFlight.every((batch) => batch !== failure.last) &&
    sharedScope(build.covers, failure.covers) !== undefined &&
    !controls.after(build.record);
  if (new Set(evidence.builds.filter(failedToo).map(({ inFlight }) => inFlight[0])).size > 1) return false;
  return (
    [...needed].some((build) => build.status === 'running' && willTell(build)) ||
    essential.some(({ batches, covers }) => mayLand(batches) && coversAll(covers, failure.covers))
  );
}

/** In a busy lane the next change is likely to come soon, and its build will do. The end of a build brings a new plan. */
function mayWaitForArrival(
  { last, record, covers }: BuildInLine,
  { snapshot, evidence }: QueueState,
): boolean {
  if (!last || last.estimateIsGuess) return false;
  const graceSec = TUNING.checkGraceShare * last.estimateSec;
  const isBusy = evidence.builds.some(
    (build) => build.status === 'running' && build.last && coversAll(build.covers, covers),
  );
  return isBusy && graceSec > TUNING.minGainSec && snapshot.nowSec < record.endedSec + graceSec;
}

/** Whether stopping a check saves more CI time than it adds to the wait for a rejection. */
function hasFarToGo({ record }: BuildInLine, accused: Batch | undefined, { snapshot }: QueueState): boolean {
  if (!accused || accused.estimateIsGuess) return false;
  const ranSec = snapshot.nowSec - record.startedSec;
  return accused.estimateSec - ranSec > Math.max(ranSec, TUNING.minGainSec);
}

const recheckSec = ({ record }: BuildInLine): number => record.endedSec + TUNING.recheckSec;

/** Returns when a red target is next due to be built again. No other event marks the end of an outage. */
export const nextRecheckSec = ({ blame, snapshot }: QueueState): number =>
  [...blame.setAside.values()]
    .flatMap(({ until, failure }) => (until === 'green' ? recheckSec(failure) : []))
    .reduce((next, sec) => (sec > snapshot.nowSec ? Math.min(next, Math.ceil(sec)) : next), Infinity);

/**
 * Returns the builds that settle whose fault a failure is: those of the target alone, and the second tries. It adds the
 * running ones that it relies on to `needed`.
 */
export function targetChecks(
  state: QueueState,
  essential: readonly WantedPath[],
  needed: Set<BuildInLine>,
): Start[] {
  const checks: Start[] = [];
  const sameScopes = (a: Scopes, b: Scopes): boolean => coversAll(a, b) && coversAll(b, a);
  const running = state.evidence.builds.filter((build) => build.status === 'running' && build.isTargetCheck);

  function keepOrStart(covers: Scopes, willDo: (check: BuildInLine) => boolean, shouldStart = true): void {
    const check = running.find(willDo);
    if (check) needed.add(check);
    else if (
      shouldStart &&
      !checks.some((path) => path.batches.length === 0 && sameScopes(path.covers, covers))
    )
      checks.push({ batches: [], vouches: 0, covers, standing: 'open' });
  }
  const checkPresentTip = (covers: Scopes): void =>
    keepOrStart(covers, (check) => check.upToDate && sharedScope(check.covers, covers) !== undefined);

  for (const covers of state.blame.needsTargetCheck.values()) checkPresentTip(covers);
  for (const cause of new Set(state.blame.setAside.values())) {
    if (cause.until === 'push') continue;
    const { failure } = cause;
    const { last } = failure;
    const covers = shortForm(failure.covers);
    if (cause.until === 'second-try') {
      if (cause.secondTry) needed.add(cause.secondTry);
      else if (last) checks.push({ batches: [last.id], vouches: 1, covers, standing: 'second-try' });
    } else if (cause.until === 'green') {
      if (recheckSec(failure) <= state.snapshot.nowSec) checkPresentTip(covers);
    } else if (last && !state.blame.needsTargetCheck.has(last.id)) {
      const isSpare = anotherBuildWillTell(failure, state, essential, needed);
      // Only CI is in doubt here, so the check still counts after the target has moved on.
      keepOrStart(
        covers,
        (check) => followsUp(check.record, failure.record) && !(isSpare && hasFarToGo(check, last, state)),
        !isSpare && !mayWaitForArrival(failure, state),
      );
    }
  }
  return checks;
}
