import type { Forecast, Prospect, Want } from './forecast';
import { coversAll, sharedScope, type Scopes } from './scopes';
import { carrier, everyKth, vouchable } from './share';
import type { Decisions, Path } from './snapshot';
import { sameBatches, type Trial } from './trial';
import { TUNING } from './tuning';

/** Chooses what to build and what to stop. A bad choice here costs time, never correctness. */
export function chooseBuilds(forecast: Forecast): Pick<Decisions, 'start' | 'cancel'> {
  const { snapshot, evidence } = forecast.facts;
  const holding = snapshot.builds.filter(({ status }) => status === 'running' || status === 'stopping');
  const free = Math.max(0, snapshot.budget - holding.length);
  const needed = new Set<Trial>();

  const checks = tipChecks(forecast, needed);
  const unbuilt = essentials(forecast, needed);
  const extras = optionals(forecast, needed);

  const spare = evidence.trials.filter((trial) => trial.status === 'running' && !needed.has(trial));
  const chances = new Map(spare.map((trial) => [trial, chanceOf(trial, forecast)]));
  const fallbacks = spare
    .filter((trial) => (chances.get(trial) ?? 0) >= TUNING.cancelBelow)
    .sort((a, b) => (chances.get(b) ?? 0) - (chances.get(a) ?? 0));

  // Counting the slots about to come free keeps a slow stop from causing more cancels or larger groups.
  const running = evidence.trials.filter((trial) => trial.status === 'running' && needed.has(trial));
  const room = snapshot.budget - running.length - checks.length;
  const wants = everyKth(unbuilt, room - fallbacks.length, forecast);
  const kept = new Set(
    [...running, ...fallbacks.slice(0, Math.max(0, room - wants.length))].map((t) => t.build),
  );

  const reserve = Math.floor(snapshot.budget * TUNING.reserve);
  for (const bundle of extras) {
    const fresh = bundle.filter((want) => !wants.some((other) => sameBatches(other.path, want.path)));
    if (checks.length + wants.length + fresh.length <= free - reserve) wants.push(...fresh);
  }
  const paths = wants.slice(0, free).map((want) => pathOf(want, snapshot.maxChangesPerBuild));
  return {
    start: [...checks, ...paths].slice(0, free),
    cancel: holding.filter((build) => build.status === 'running' && !kept.has(build)).map(({ id }) => id),
  };
}

const pathOf = (want: Want, maxChangesPerBuild: number): Path => ({
  batches: want.path.map(({ id }) => id),
  vouches: vouchable(want, maxChangesPerBuild),
  covers: want.covers,
});

/** Notes the builds that answer `want`, and says whether it takes a new one. */
function lacks(want: Want, needed: Set<Trial>): boolean {
  for (const trial of want.answer ?? []) needed.add(trial);
  return !want.answer;
}

/** Builds of the bare tip, for the failures that cannot be blamed on anyone without one. */
function tipChecks({ facts }: Forecast, needed: Set<Trial>): Path[] {
  const checks: Path[] = [];
  const same = (a: Scopes, b: Scopes): boolean => coversAll(a, b) && coversAll(b, a);
  const running = facts.evidence.trials.filter(
    (trial) => trial.status === 'running' && trial.build.batches.length === 0 && trial.current,
  );
  for (const covers of facts.blame.doubted.values()) {
    const check = running.find((trial) => sharedScope(trial.covers, covers));
    if (check) needed.add(check);
    else if (!checks.some((path) => same(path.covers, covers)))
      checks.push({ batches: [], vouches: 0, covers });
  }
  return checks;
}

/** The unbuilt likeliest paths, and the detours that priority demands, in the order of their claim. */
function essentials(forecast: Forecast, needed: Set<Trial>): Want[] {
  const shared = forecast.facts.snapshot.maxChangesPerBuild > 1;
  const wants: Want[] = [];
  for (const prospect of forecast.prospects) {
    const { likeliest, detours, urgent } = prospect;
    if (shared && pastUnexplainedFailure(prospect, forecast)) continue;
    if (lacks(likeliest, needed)) {
      const ride = shared && !urgent ? carrier(likeliest, forecast) : undefined;
      if (ride) needed.add(ride);
      else wants.push(likeliest);
    }
    if (urgent) wants.push(...detours.filter((want) => lacks(want, needed)));
  }
  return wants;
}

/** Until the culprit is narrowed down, any path past it is a long shot, and slots are better spent searching. */
function pastUnexplainedFailure({ dependencies }: Prospect, { odds }: Forecast): boolean {
  if (dependencies.every(odds.likely)) return false;
  const chance = dependencies
    .filter((batch) => odds.suspect(batch))
    .map((batch) => odds.chance(batch, odds.likely))
    .reduce((product, lands) => product * Math.max(lands, 1 - lands), 1);
  return chance < TUNING.onwardAbove;
}

/** What idle slots can buy: overtaking, then hedges. Each bundle is of use only as a whole. */
function optionals(forecast: Forecast, needed: Set<Trial>): Want[][] {
  const detours: Want[][] = [];
  const hedges: { want: Want; chance: number }[] = [];
  for (const prospect of forecast.prospects) {
    const { batch, dependencies, likeliest } = prospect;
    if (!prospect.urgent) detours.push(prospect.detours.filter((want) => lacks(want, needed)));
    for (const { landed, chance } of forecast.odds.guesses(dependencies, TUNING.hedgeAbove)) {
      if (!batch.requires.every((id) => landed.some((other) => other.id === id))) continue;
      if (sameBatches([...landed, batch], likeliest.path)) continue;
      const want = forecast.want(batch, landed);
      if (want.answer || sameBatches(want.path, likeliest.path)) continue;
      // The path also holds what its batches were written on, which may get it cancelled as soon as it starts.
      if (forecast.odds.chanceOf(dependencies, want.path) >= TUNING.cancelBelow)
        hedges.push({ want, chance });
    }
  }
  hedges.sort((a, b) => b.chance - a.chance);
  return [...detours.filter((bundle) => bundle.length > 0), ...hedges.map(({ want }) => [want])];
}

/** The chance that a running build that nothing counts on will be of use after all. */
function chanceOf(trial: Trial, { facts, odds, leaving }: Forecast): number {
  const head = trial.open.at(-1);
  if (!head || head.id !== trial.build.batches.at(-1) || leaving.has(head) || !trial.current) return 0;
  if (trial.open.some(({ id }) => facts.blame.parked.has(id))) return 0;
  const dependencies = facts.line.dependencies(head);
  return dependencies ? odds.chanceOf(dependencies, trial.open) : 0;
}
