import { coversAll, type Scopes, sharedScope } from '../scopes';
import type { Batch, Standing, Start } from '../snapshot';
import { shortForm } from '../spell-out';
import { containsSetAside } from '../verdicts/blame';
import type { JobInLine } from '../verdicts/job-in-line';
import { followsUp } from '../verdicts/rule';
import type { WantedPath } from './batch-plan';
import type { QueueState } from './queue-state';
import { TUNING } from './tuning';

/**
 * Whether a job that runs anyway can show that CI works, so that a failure needs no target check. After `[A]` has
 * failed, `[B]` will do, if B can then land. If two other changes have failed too, CI is probably down, and trying one
 * change after another would be slow.
 */
function anotherBuildWillTell(
  failure: JobInLine,
  { snapshot, evidence, controls, blame }: QueueState,
  essential: readonly WantedPath[],
  needed: ReadonlySet<JobInLine>,
): boolean {
  if (snapshot.paused) return false;
  const mayLand = (batches: readonly Batch[]): boolean =>
    batches.length > 0 && batches.every(({ frozen, alone, untrusted }) => !frozen && !alone && !untrusted);
  const willTell = (job: JobInLine): boolean =>
    mayLand(job.inFlight) &&
    !containsSetAside(job, blame) &&
    !job.record.saysNothingOfCi &&
    followsUp(job.record, failure.record);
  if (evidence.jobs.some((job) => job.status === 'passed' && willTell(job))) return true;

  const failedToo = (job: JobInLine): boolean =>
    job.status === 'failed' &&
    job.inFlight.every((batch) => batch !== failure.last) &&
    sharedScope(job.covers, failure.covers) !== undefined &&
    !controls.after(job.record);
  if (new Set(evidence.jobs.filter(failedToo).map(({ inFlight }) => inFlight[0])).size > 1) return false;
  return (
    [...needed].some((job) => job.status === 'running' && willTell(job)) ||
    essential.some(
      ({ batches, toStart }) =>
        mayLand(batches) && toStart.some((covers) => coversAll(covers, failure.covers)),
    )
  );
}

/** In a busy lane the next change is likely to come soon, and its job will do. The end of a job brings a new plan. */
function mayWaitForArrival(
  { last, record, covers }: JobInLine,
  { snapshot, evidence, layout }: QueueState,
): boolean {
  if (!last || last.estimateIsGuess) return false;
  const graceSec = TUNING.checkGraceShare * layout.estimateSec(covers, last);
  const isBusy = evidence.jobs.some(
    (job) => job.status === 'running' && job.last && coversAll(job.covers, covers),
  );
  return isBusy && graceSec > TUNING.minGainSec && snapshot.nowSec < record.endedSec + graceSec;
}

/** Whether stopping a check saves more CI time than it adds to the wait for a rejection. */
function hasFarToGo(
  { record, covers }: JobInLine,
  accused: Batch | undefined,
  { snapshot, layout }: QueueState,
): boolean {
  if (!accused || accused.estimateIsGuess) return false;
  const ranSec = snapshot.nowSec - record.startedSec;
  return layout.estimateSec(covers, accused) - ranSec > Math.max(ranSec, TUNING.minGainSec);
}

const recheckSec = ({ record }: JobInLine): number => record.endedSec + TUNING.recheckSec;

/** Returns when a red target is next due to be built again. No other event marks the end of an outage. */
export const nextRecheckSec = ({ blame, snapshot }: QueueState): number =>
  [...blame.setAside.values()]
    .flatMap(({ until, failure }) => (until === 'green' ? recheckSec(failure) : []))
    .reduce((next, sec) => (sec > snapshot.nowSec ? Math.min(next, Math.ceil(sec)) : next), Infinity);

/**
 * Returns the jobs that settle whose fault a failure is: those of the target alone, and the second tries. It adds the
 * running ones that it relies on to `needed`.
 */
export function targetChecks(
  state: QueueState,
  essential: readonly WantedPath[],
  needed: Set<JobInLine>,
): Start[] {
  const checks: Start[] = [];
  function start(batches: number[], covers: Scopes, standing: Standing): void {
    const path = { batches, vouches: batches.length };
    checks.push({ ...path, standing, jobs: [{ ...path, covers, hasSlot: true }], reuses: [] });
  }
  const sameScopes = (a: Scopes, b: Scopes): boolean => coversAll(a, b) && coversAll(b, a);
  const running = state.evidence.jobs.filter((job) => job.status === 'running' && job.isTargetCheck);

  function keepOrStart(covers: Scopes, willDo: (check: JobInLine) => boolean, shouldStart = true): void {
    const check = running.find(willDo);
    if (check) needed.add(check);
    else if (
      shouldStart &&
      !checks.some(
        (path) => path.batches.length === 0 && path.jobs.some((job) => sameScopes(job.covers, covers)),
      )
    )
      start([], covers, 'open');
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
      else if (last) start([last.id], covers, 'second-try');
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
