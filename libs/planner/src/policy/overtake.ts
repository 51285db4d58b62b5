import { isWide, sameBatches, touches, touching } from '../lists';
import type { Scopes } from '../scopes';
import type { Batch } from '../snapshot';
import { type BatchPlan, contentKey, type WantedPath } from './batch-plan';
import type { Odds } from './odds';
import type { QueueState } from './queue-state';
import { outranks } from './rank';
import { TUNING } from './tuning';

/** What the forecast knows about the batches ahead of the one that may overtake them. */
export interface OvertakingContext {
  readonly state: QueueState;
  readonly odds: Odds;
  /** The batches in the open landing, or in the one that this plan starts. */
  readonly landing: ReadonlySet<Batch>;
  /** The geometric mean of the build estimates in the line. */
  readonly typicalBuildSec: number;
  /** Returns when a batch should land or be rejected, if there were enough slots for every job. */
  verdictSec(batch: Batch): number;
  /** Returns when the result of a path should be known. A new job is assumed to start now. */
  resultSec(path: WantedPath): number;
  /** Returns the path of `head` on top of the dependencies in `landed`. */
  pathOf(head: Batch, landed: readonly Batch[]): WantedPath;
  overtakingPathsOf(batch: Batch): readonly WantedPath[];
}

/** One way for a batch to land ahead of some of its dependencies. */
export interface Overtaking {
  /** The paths that must pass, besides the batch's likeliest path. */
  paths: WantedPath[];
  landsSec: number;
  isUrgent: boolean;
}

/**
 * Returns the best way for a batch to overtake, or undefined if none is worth its extra jobs.
 * `inOrderSec` is when the batch would land if it overtook nothing.
 */
export function bestOvertaking(
  plan: BatchPlan,
  inOrderSec: number,
  forecast: OvertakingContext,
): Overtaking | undefined {
  const { batch, likeliest } = plan;
  const { odds, landing, state } = forecast;
  const dependencies = plan.dependencies.filter((other) => !state.verdictFarOff.has(other));
  if (dependencies.length === 0 || !odds.isLikely(batch)) return undefined;
  const isWider = (other: Batch): boolean => isWide(other) && !isWide(batch);
  const canOvertake = (other: Batch): boolean =>
    !landing.has(other) &&
    odds.isLikely(other) &&
    !batch.requires.includes(other.id) &&
    !(other.redrawsScopes && isWider(other));

  const outranked = dependencies.filter((other) => outranks(batch, other) && canOvertake(other));
  if (outranked.length > 0 && outranked.length <= TUNING.maxOvertaken) {
    const overtaking = overtakingOf(outranked, plan, forecast);
    if (overtaking) return { ...overtaking, isUrgent: true };
  }

  const ownResultSec = forecast.resultSec(likeliest);
  const { rules } = state.snapshot;
  const minGainSec = rules || dependencies.some(isWider) ? TUNING.minSureGainSec : TUNING.minGainSec;
  if (inOrderSec - ownResultSec <= minGainSec) return undefined;
  // A long build pays a higher price for each second, because the same CI time could help several short ones.
  const price =
    (rules ? TUNING.overtakePriceOfJobs : TUNING.overtakePrice) *
    Math.min(TUNING.maxPriceFactor, batch.estimateSec / forecast.typicalBuildSec);

  // Try overtaking the slowest dependency, then the two slowest, and so on, and keep the best of these.
  const slowestFirst = dependencies.toSorted((a, b) => forecast.verdictSec(b) - forecast.verdictSec(a));
  let best: Overtaking | undefined;
  let bestGainSec: number = minGainSec;
  for (const [index, other] of slowestFirst.slice(0, TUNING.maxOvertaken).entries()) {
    if (!canOvertake(other) || other.priority > batch.priority) break;
    if (forecast.verdictSec(other) <= ownResultSec) break;
    // The batch would still wait for the next slowest dependency, which limits what this choice can gain.
    const next = slowestFirst[index + 1];
    if (next && inOrderSec - forecast.verdictSec(next) <= bestGainSec) continue;

    const overtaking = overtakingOf(slowestFirst.slice(0, index + 1), plan, forecast);
    if (!overtaking) continue;
    const extraBuildSec = extraSec(overtaking.paths, likeliest, state);
    const gainSec = inOrderSec - overtaking.landsSec - price * extraBuildSec;
    if (gainSec > bestGainSec) {
      best = overtaking;
      bestGainSec = gainSec;
    }
  }
  return best;
}

/** Returns the CI time of the jobs that `paths` need and `likeliest` does not. */
function extraSec(paths: readonly WantedPath[], likeliest: WantedPath, { layout }: QueueState): number {
  const secByContent = new Map<string, number>();
  for (const path of paths)
    for (const covers of path.toStart)
      secByContent.set(contentKey(path, covers), layout.estimateSec(covers, path.head));
  for (const covers of likeliest.toStart) secByContent.delete(contentKey(likeliest, covers));
  return [...secByContent.values()].reduce((sum, sec) => sum + sec, 0);
}

/**
 * Works out one path for each tree that the target will have if the batch lands first and `overtaken` follow in
 * order. For D to overtake A and B these are [D] and [A,D]; the last tree, [A,B,D], is D's likeliest path.
 * Returns undefined if one of those trees has failed or cannot be built.
 */
function overtakingOf(
  overtaken: readonly Batch[],
  plan: BatchPlan,
  forecast: OvertakingContext,
): Overtaking | undefined {
  const { batch, likeliest } = plan;
  const { verdictFarOff } = forecast.state;
  const ahead = plan.dependencies;
  const steps = landingSteps(
    ahead.filter((other) => overtaken.includes(other)),
    batch.scopes,
  );
  const pathCount = Math.max(...steps.values());

  const likely = ahead.filter(forecast.odds.isLikely);
  const paths: WantedPath[] = [];
  for (let step = 0; step < pathCount; step++) {
    const hasLanded = (other: Batch): boolean => (steps.get(other) ?? 0) <= step;
    const path = forecast.pathOf(batch, likely.filter(hasLanded));
    // A path also gets the batches that its batches were written on, and one of those may be overtaken.
    if (!path.batches.every(hasLanded)) return undefined;
    if (path.jobs.some((job) => job.unsuccessful)) return undefined;
    paths.push(path);
  }
  addPathsForNestedOvertaking(overtaken, plan, paths, forecast);

  const stillWaitsFor = ahead.filter((other) => !steps.has(other) && !verdictFarOff.has(other));
  const landsSec = Math.max(
    ...[likeliest, ...paths].map((path) => forecast.resultSec(path)),
    ...stillWaitsFor.map((other) => forecast.verdictSec(other)),
  );
  return { paths, landsSec, isUrgent: forecast.state.snapshot.rules !== undefined };
}

/**
 * Numbers the overtaken batches from 1, in the order in which they land. Batches in different scopes can share
 * a step, and so a build.
 */
function landingSteps(overtaken: readonly Batch[], scopes: Scopes): Map<Batch, number> {
  const steps = new Map<Batch, number>();
  const lastStepByScope = new Map<string, number>();
  for (const other of overtaken) {
    const shared = scopes.filter((scope) => touches(other.scopes, scope));
    const step = 1 + Math.max(...shared.map((scope) => lastStepByScope.get(scope) ?? 0));
    for (const scope of shared) lastStepByScope.set(scope, step);
    steps.set(other, step);
  }
  return steps;
}

/**
 * An overtaken batch may itself be overtaking others. Its own overtaking paths go out of date when this batch
 * lands, so the same trees with this batch in them are added to `paths`.
 */
function addPathsForNestedOvertaking(
  overtaken: readonly Batch[],
  { batch, dependencies, likeliest }: BatchPlan,
  paths: WantedPath[],
  forecast: OvertakingContext,
): void {
  for (const other of overtaken) {
    for (const theirs of forecast.overtakingPathsOf(other)) {
      const shared = batch.scopes.filter((scope) => touches(other.scopes, scope));
      const belongsInPath = (dependency: Batch): boolean =>
        theirs.batches.includes(dependency) ||
        !shared.some((scope) => touches(dependency.scopes, scope)) ||
        (dependency.id > other.id && !overtaken.includes(dependency));
      const landed = dependencies.filter((each) => forecast.odds.isLikely(each) && belongsInPath(each));
      const path = forecast.pathOf(batch, landed);
      const hasSameContent = (known: WantedPath): boolean =>
        shared.every((scope) => sameBatches(touching(known.batches, scope), touching(path.batches, scope)));
      if (![likeliest, ...paths].some(hasSameContent)) paths.push(path);
    }
  }
}
