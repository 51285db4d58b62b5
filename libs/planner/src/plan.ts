import { Forecast } from './forecast';
import { readyToLand } from './landing';
import { renumberByPlace } from './places';
import { chooseBuilds } from './policy';
import { queueStateOf } from './queue-state';
import { buildsToRetire } from './retire';
import type { Decisions, Snapshot } from './snapshot';

/** Returns everything that should happen now. The caller must apply the decisions together. */
export function plan(given: Snapshot): Decisions {
  const { snapshot, originalId, advance } = renumberByPlace(given);
  const state = queueStateOf(snapshot);
  const openLanding = snapshot.batches.filter((batch) => batch.landing);
  const land = snapshot.paused || openLanding.length > 0 ? [] : readyToLand(state);
  const { start, cancel } = chooseBuilds(new Forecast(state, new Set([...openLanding, ...land])));
  return {
    advance,
    land: land.map((batch) => originalId(batch.id)),
    reject: state.blame.reject.map(({ batch, build }) => ({ batch: originalId(batch), build })),
    start: start.map((path) => ({ ...path, batches: path.batches.map(originalId) })),
    cancel,
    retire: buildsToRetire(state),
  };
}
