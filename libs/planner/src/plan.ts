import { chooseJobs } from './policy/choose-jobs';
import { Forecast } from './policy/forecast';
import { queueStateOf } from './policy/queue-state';
import { grant } from './policy/schedule';
import { nextRecheckSec } from './policy/target-checks';
import { shareSlotsWithTries } from './policy/tries';
import type { Decisions, Path, Snapshot } from './snapshot';
import { readyToLand } from './verdicts/landing';
import { jobsToRetire } from './verdicts/retire';

/** Returns everything that should happen now. The caller must apply the decisions together. */
export function plan(given: Snapshot): Decisions {
  const state = queueStateOf(given);
  const { snapshot, originalId, advance } = state;
  const openLanding = snapshot.batches.filter((batch) => batch.landing);
  const land = snapshot.paused || openLanding.length > 0 ? [] : readyToLand(state);
  const forecast = new Forecast(state, new Set([...openLanding, ...land]));

  const { checks, claims, resumed, cancel } = chooseJobs(forecast);
  const tries = shareSlotsWithTries(snapshot, checks.length + claims.length);
  const { start, release } = grant(
    claims.slice(0, Math.max(0, tries.slotsForLine - checks.length)),
    resumed,
    forecast,
  );
  const replanAtSec = Math.min(forecast.nextLookSec(), nextRecheckSec(state));

  const withOriginalIds = <T extends Path>(path: T): T => ({
    ...path,
    batches: path.batches.map(originalId),
  });
  return {
    advance,
    land: land.map((batch) => originalId(batch.id)),
    reject: state.blame.reject.map(({ batch, job }) => ({ batch: originalId(batch), job })),
    accuse: state.blame.accuse,
    start: [...checks.slice(0, tries.slotsForLine), ...start].map((build) => ({
      ...withOriginalIds(build),
      jobs: build.jobs.map(withOriginalIds),
    })),
    release: [...release, ...tries.release],
    startTries: tries.startTries,
    cancel: [...cancel, ...tries.cancel],
    retire: jobsToRetire(state),
    replanAtSec: Number.isFinite(replanAtSec) ? replanAtSec : undefined,
  };
}
