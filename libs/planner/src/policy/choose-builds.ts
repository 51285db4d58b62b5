import { includesRequired, sameBatches, untrustedBeneath } from '../lists';
import type { Decisions, Start } from '../snapshot';
import { containsSetAside } from '../verdicts/blame';
import type { BuildInLine } from '../verdicts/build-in-line';
import type { BatchPlan, WantedPath } from './batch-plan';
import type { Forecast } from './forecast';
import { countVouchable, findSharedBuild, groupIntoSharedBuilds } from './shared-builds';
import { targetChecks } from './target-checks';
import { TUNING } from './tuning';

/** Chooses which builds to start and which to stop. A bad choice here costs time, but never lands a bad change. */
export function chooseBuilds(forecast: Forecast): Pick<Decisions, 'start' | 'cancel'> {
  const { snapshot, evidence } = forecast.state;
  const inSlots = snapshot.builds.filter(({ status }) => status === 'running' || status === 'stopping');
  const freeSlots = Math.max(0, snapshot.budget - inSlots.length);

  // Each of these three returns the paths that need a new build, and adds the builds that it relies on to `needed`.
  const needed = new Set<BuildInLine>();
  const essential = essentialPaths(forecast, needed).filter(canBeBuilt);
  const checks = targetChecks(forecast.state, essential, needed);
  const optional = optionalPaths(forecast, needed).filter((group) => group.every(canBeBuilt));

  const running = evidence.builds.filter((build) => build.status === 'running');
  const runningNeeded = running.filter((build) => needed.has(build));
  // A running build that nothing relies on is kept as a fallback, if it may still be of use and there is room.
  const fallbacks = running
    .filter((build) => !needed.has(build))
    .map((build) => ({ build, chance: chanceOfUse(build, forecast) }))
    .filter(({ chance }) => chance >= TUNING.cancelBelow)
    .sort((a, b) => b.chance - a.chance)
    .map(({ build }) => build);

  // `room` includes the slots of builds that are stopping. Otherwise a build that is slow to stop would cause
  // more cancels, or larger shared builds.
  const room = snapshot.budget - runningNeeded.length - checks.length;
  const wanted = groupIntoSharedBuilds(essential, room - fallbacks.length, forecast);
  const keptFallbacks = fallbacks.slice(0, Math.max(0, room - wanted.length));
  const kept = new Set([...runningNeeded, ...keptFallbacks].map((build) => build.record));

  const reservedSlots = Math.floor(snapshot.budget * TUNING.reservedShare);
  for (const group of optional) {
    const added = group.filter((path) => !wanted.some((other) => sameBatches(other.batches, path.batches)));
    if (checks.length + wanted.length + added.length <= freeSlots - reservedSlots) wanted.push(...added);
  }
  const paths = wanted.slice(0, freeSlots).map((path) => toPath(path, snapshot.maxChangesPerBuild));
  return {
    start: [...checks, ...paths].slice(0, freeSlots),
    cancel: inSlots.filter((build) => build.status === 'running' && !kept.has(build)).map(({ id }) => id),
  };
}

const canBeBuilt = ({ batches }: WantedPath): boolean => !untrustedBeneath(batches);

const toPath = (wanted: WantedPath, maxChangesPerBuild: number): Start => ({
  batches: wanted.batches.map(({ id }) => id),
  vouches: countVouchable(wanted, maxChangesPerBuild),
  covers: wanted.covers,
  standing: 'open',
});

/** Adds the builds that decide `paths` to `needed`, and returns the paths that no build decides yet. */
function claimBuilds(paths: readonly WantedPath[], needed: Set<BuildInLine>): WantedPath[] {
  for (const { decidedBy } of paths) for (const build of decidedBy ?? []) needed.add(build);
  return paths.filter((path) => !path.decidedBy);
}

/** Returns the unbuilt likeliest paths and the overtaking paths that priority calls for, best-ranked first. */
function essentialPaths(forecast: Forecast, needed: Set<BuildInLine>): WantedPath[] {
  const sharesBuilds = forecast.state.snapshot.maxChangesPerBuild > 1;
  const paths: WantedPath[] = [];
  for (const plan of forecast.plans) {
    const { likeliest, overtakingPaths, overtakesByPriority } = plan;
    if (sharesBuilds && isBehindUnexplainedFailure(plan, forecast)) continue;
    if (likeliest.decidedBy) {
      for (const build of likeliest.decidedBy) needed.add(build);
    } else {
      const shared = sharesBuilds && !overtakesByPriority ? findSharedBuild(likeliest, forecast) : undefined;
      if (shared) needed.add(shared);
      else paths.push(likeliest);
    }
    if (overtakesByPriority) paths.push(...claimBuilds(overtakingPaths, needed));
  }
  return paths;
}

/**
 * Whether the batch is behind a failed shared build whose cause is still unclear. Any path for it is then
 * unlikely to come true, so the slots are better spent on finding the cause.
 */
function isBehindUnexplainedFailure({ dependencies }: BatchPlan, { odds }: Forecast): boolean {
  if (dependencies.every(odds.isLikely)) return false;
  const chanceOfBestGuess = dependencies
    .filter((batch) => odds.isSuspect(batch))
    .map((batch) => odds.chanceToLand(batch, odds.isLikely))
    .reduce((product, lands) => product * Math.max(lands, 1 - lands), 1);
  return chanceOfBestGuess < TUNING.buildPastFailureAbove;
}

/**
 * Returns the paths to build if slots are idle: first those for overtaking, then the hedges. They come in groups,
 * and a group is of use only if all of its paths are built.
 */
function optionalPaths(forecast: Forecast, needed: Set<BuildInLine>): WantedPath[][] {
  const overtaking: WantedPath[][] = [];
  const hedges: { path: WantedPath; chance: number }[] = [];
  for (const plan of forecast.plans) {
    const { batch, dependencies, likeliest } = plan;
    if (!plan.overtakesByPriority) overtaking.push(claimBuilds(plan.overtakingPaths, needed));
    for (const landed of forecast.odds.likelyChoices(dependencies, TUNING.hedgeAbove)) {
      if (!includesRequired(landed, batch) || sameBatches([...landed, batch], likeliest.batches)) continue;
      const path = forecast.pathOf(batch, landed);
      if (path.decidedBy || sameBatches(path.batches, likeliest.batches)) continue;
      const chance = forecast.odds.chanceOfPath(dependencies, path.batches);
      if (chance >= TUNING.hedgeAbove) hedges.push({ path, chance });
    }
  }
  hedges.sort((a, b) => b.chance - a.chance);
  return [...overtaking.filter((group) => group.length > 0), ...hedges.map(({ path }) => [path])];
}

/** Returns the chance that the path of a running build that nothing relies on comes true after all. */
function chanceOfUse(build: BuildInLine, { state, odds, landing }: Forecast): number {
  const { last } = build;
  const headIsInFlight = last !== undefined && last.id === build.record.batches.at(-1);
  if (!headIsInFlight || landing.has(last) || !build.upToDate) return 0;
  if (containsSetAside(build, state.blame)) return 0;
  const dependencies = state.graph.dependenciesOf(last);
  return dependencies ? odds.chanceOfPath(dependencies, build.inFlight) : 0;
}
