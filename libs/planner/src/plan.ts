import { chooseBuilds } from './policy/choose-builds';
import { Forecast } from './policy/forecast';
import { renumberByPlace } from './policy/places';
import { queueStateOf } from './policy/queue-state';
import type { Decisions, Finding, Snapshot } from './snapshot';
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
  const { start, cancel } = chooseBuilds(forecast);

  const withOriginalId = ({ batch, build }: Finding): Finding => ({ batch: originalId(batch), build });
  return {
    advance,
    land: land.map((batch) => originalId(batch.id)),
    reject: state.blame.reject.map(withOriginalId),
    accuse: state.blame.accuse.map(withOriginalId),
    start: start.map(({ batches, vouches, covers }) => ({
      batches: batches.map(originalId),
      vouches,
      covers: shortForm(covers),
    })),
    cancel,
    retire: buildsToRetire(state),
    replanAtSec: forecast.nextLookSec(),
  };
}
