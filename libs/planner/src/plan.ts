import { factsOf } from './facts';
import { Forecast } from './forecast';
import { readyToLand } from './landing';
import { chooseBuilds } from './policy';
import { spentBuilds } from './retire';
import type { Decisions, Snapshot } from './snapshot';

/** Everything that should happen now. The decisions are meant to be applied together. */
export function plan(snapshot: Snapshot): Decisions {
  const facts = factsOf(snapshot);
  const landing = snapshot.batches.filter((batch) => batch.landing);
  const land = snapshot.paused || landing.length > 0 ? [] : readyToLand(facts);
  return {
    land: land.map((batch) => batch.id),
    reject: facts.blame.reject,
    ...chooseBuilds(new Forecast(facts, new Set([...landing, ...land]))),
    retire: spentBuilds(facts),
  };
}
