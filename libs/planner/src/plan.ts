import { chooseBuilds } from './policy/choose-builds';
import { Forecast } from './policy/forecast';
import { renumberByPlace } from './policy/places';
import { queueStateOf } from './policy/queue-state';
import { nextRecheckSec } from './policy/target-checks';
import { shareSlotsWithTries } from './policy/tries';
import type { Decisions, Snapshot } from './snapshot';
import { shortForm, spellOutEveryScope } from './spell-out';
import { readyToLand } from './verdicts/landing';
import { buildsToRetire } from './verdicts/retire';

/** Returns everything that should happen now. The caller must apply the decisions together. */
export function plan(given: Snapshot): Decisions {
  const { snapshot, originalId, advance } = renumberByPlace(spellOutEveryScope(given));
  const state = queueStateOf(snapshot);
  const openLanding = snapshot.batches.filter((batch) => batch.landing);
  const land = snapshot.paused || openLanding.length > 0 ? [] : readyToLand(state);
  const forecast = new Forecast(state, new Set([...openLanding, ...land]));
  const { start, cancel, startTries } = shareSlotsWithTries(snapshot, chooseBuilds(forecast));
  const replanAtSec = Math.min(forecast.nextLookSec(), nextRecheckSec(state));

  return {
    advance,
    land: land.map((batch) => originalId(batch.id)),
    reject: state.blame.reject.map(({ batch, build }) => ({ batch: originalId(batch), build })),
    accuse: state.blame.accuse,
    start: start.map(({ batches, vouches, covers, standing }) => ({
      batches: batches.map(originalId),
      vouches,
      covers: shortForm(covers),
      standing,
    })),
    startTries,
    cancel,
    retire: buildsToRetire(state),
    replanAtSec: Number.isFinite(replanAtSec) ? replanAtSec : undefined,
  };
}
