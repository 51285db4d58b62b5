import { factsOf } from './facts';
import { Forecast } from './forecast';
import { readyToLand } from './landing';
import { placed } from './places';
import { chooseBuilds } from './policy';
import { spentBuilds } from './retire';
import type { Decisions, Snapshot } from './snapshot';

/** Everything that should happen now. The decisions are meant to be applied together. */
export function plan(given: Snapshot): Decisions {
  const { snapshot, numberAt, advance } = placed(given);
  const facts = factsOf(snapshot);
  const landing = snapshot.batches.filter((batch) => batch.landing);
  const land = snapshot.paused || landing.length > 0 ? [] : readyToLand(facts);
  const { start, cancel } = chooseBuilds(new Forecast(facts, new Set([...landing, ...land])));
  return {
    advance,
    land: land.map((batch) => numberAt(batch.id)),
    reject: facts.blame.reject.map(({ batch, build }) => ({ batch: numberAt(batch), build })),
    start: start.map((path) => ({ ...path, batches: path.batches.map(numberAt) })),
    cancel,
    retire: spentBuilds(facts),
  };
}
