import { holdsSlot, includesRequired, sameBatches, touchingAny, untrustedBeneath } from '../lists';
import type { Decisions, Job, Start } from '../snapshot';
import { containsSetAside } from '../verdicts/blame';
import type { JobInLine } from '../verdicts/job-in-line';
import { type BatchPlan, isBuilt, type WantedPath } from './batch-plan';
import type { Forecast } from './forecast';
import { type Claim, Claims, inSlotOrder } from './schedule';
import { findSharedBuild, groupIntoSharedBuilds } from './shared-builds';
import { targetChecks } from './target-checks';
import { TUNING } from './tuning';

/** What the line wants done with its slots. The checks come before the claims. */
export interface Choice extends Pick<Decisions, 'cancel'> {
  checks: Start[];
  claims: Claim[];
  /** The paths that need more jobs while others of theirs are under way. Their builds begin with or without a slot. */
  resumed: WantedPath[];
}

/** Chooses which jobs to start and which to stop. A bad choice here costs time, but never lands a bad change. */
export function chooseJobs(forecast: Forecast): Choice {
  const { snapshot, evidence } = forecast.state;
  const freeSlots = Math.max(0, snapshot.budget - snapshot.jobs.filter(holdsSlot).length);

  // Each of these three returns what it wants built, and adds the jobs that it relies on to `needed`.
  const needed = new Set<JobInLine>();
  const essential = essentialPaths(forecast, needed).filter(canBeBuilt);
  const checks = targetChecks(forecast.state, essential, needed);
  const optional = optionalPaths(forecast, needed).filter((group) => group.every(canBeBuilt));

  const running = evidence.jobs.filter(({ record }) => record.status === 'running');
  // A running job that nothing relies on is kept as a fallback, if it may still be of use and there is room.
  const fallbacks = running
    .filter((job) => !needed.has(job))
    .map((job) => ({ job, chance: chanceOfUse(job, forecast) }))
    .filter(({ chance }) => chance >= TUNING.cancelBelow)
    .sort((a, b) => b.chance - a.chance)
    .map(({ job }) => job);

  // `room` includes the slots of jobs that are stopping. Otherwise a job that is slow to stop would cause
  // more cancels, or larger shared builds.
  const room = snapshot.budget - running.filter((job) => needed.has(job)).length - checks.length;
  const claims = new Claims(forecast);
  claims.add(claims.of(essential.filter(isBuilt)));
  const unbuilt = essential.filter((path) => !isBuilt(path));
  const toBuild = groupIntoSharedBuilds(unbuilt, room - fallbacks.length - claims.all.length, forecast);
  claims.add(claims.of(toBuild));
  const keptFallbacks = fallbacks.slice(0, Math.max(0, room - claims.all.length));
  const kept = new Set([...needed, ...keptFallbacks].map((job) => job.record));

  const wanted = inSlotOrder(claims.all, forecast);
  const spareSlots = freeSlots - Math.floor(snapshot.budget * TUNING.reservedShare) - checks.length;
  for (const group of optional) {
    const added = claims.of(group);
    if (wanted.length + added.length > spareSlots) continue;
    claims.add(added);
    wanted.push(...added);
  }
  const isOpen = ({ status }: Job): boolean => status === 'running' || status === 'waiting';
  return {
    checks: checks.slice(0, freeSlots),
    claims: wanted.slice(0, Math.max(0, freeSlots - checks.length)),
    resumed: toBuild.filter(({ jobs }) => snapshot.rules && jobs.some(({ status }) => status === 'running')),
    cancel: snapshot.jobs.filter((job) => isOpen(job) && !kept.has(job)).map(({ id }) => id),
  };
}

const canBeBuilt = ({ batches }: WantedPath): boolean => !untrustedBeneath(batches);

const wantsSlots = (path: WantedPath): boolean =>
  !isBuilt(path) || path.jobs.some(({ record }) => record.status === 'waiting');

/** Adds the jobs of `paths` to `needed`, and returns the paths that have more to run. */
function relyOn(paths: readonly WantedPath[], needed: Set<JobInLine>): WantedPath[] {
  for (const { jobs } of paths) for (const job of jobs) needed.add(job);
  return paths.filter(wantsSlots);
}

/** Returns the likeliest paths and the urgent overtaking paths, best-ranked first. */
function essentialPaths(forecast: Forecast, needed: Set<JobInLine>): WantedPath[] {
  const sharesBuilds = forecast.state.snapshot.maxChangesPerBuild > 1;
  const paths: WantedPath[] = [];
  for (const plan of forecast.plans) {
    const { likeliest, overtakingPaths, overtakesUrgently } = plan;
    if (sharesBuilds && isBehindUnexplainedFailure(plan, forecast)) continue;
    const mayShare = sharesBuilds && !overtakesUrgently && !isBuilt(likeliest);
    paths.push(...relyOn([(mayShare && findSharedBuild(likeliest, forecast)) || likeliest], needed));
    if (overtakesUrgently) paths.push(...relyOn(overtakingPaths, needed));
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
function optionalPaths(forecast: Forecast, needed: Set<JobInLine>): WantedPath[][] {
  const overtaking: WantedPath[][] = [];
  const hedges: { path: WantedPath; chance: number }[] = [];
  for (const plan of forecast.plans) {
    const { batch, dependencies, likeliest } = plan;
    if (!plan.overtakesUrgently) overtaking.push(relyOn(plan.overtakingPaths, needed));
    for (const landed of forecast.odds.likelyChoices(dependencies, TUNING.hedgeAbove)) {
      if (!includesRequired(landed, batch) || sameBatches([...landed, batch], likeliest.batches)) continue;
      const path = forecast.pathOf(batch, landed);
      if (!wantsSlots(path) || sameBatches(path.batches, likeliest.batches)) continue;
      const chance = forecast.odds.chanceOfPath(dependencies, path.batches);
      if (chance < TUNING.hedgeAbove) continue;
      hedges.push({ path, chance });
      // Its running jobs are kept only as fallbacks, which give way to a likeliest path.
      for (const job of path.jobs) if (job.record.status === 'waiting') needed.add(job);
    }
  }
  hedges.sort((a, b) => b.chance - a.chance);
  return [...overtaking.filter((group) => group.length > 0), ...hedges.map(({ path }) => [path])];
}

/** Returns the chance that the path of a running job that nothing relies on comes true after all. */
function chanceOfUse(job: JobInLine, { state, odds, landing }: Forecast): number {
  const { last } = job;
  const headIsInFlight = last !== undefined && last.id === job.record.batches.at(-1);
  if (!headIsInFlight || landing.has(last) || !job.upToDate) return 0;
  // An accused batch may pass its second try, and then needs its other jobs.
  const cause =
    job.inFlight.length === 1 && state.snapshot.rules ? state.blame.setAside.get(last.id) : undefined;
  if (cause?.until === 'control' || cause?.until === 'second-try') return TUNING.acquittalChance;
  if (containsSetAside(job, state.blame)) return 0;
  const dependencies = state.graph.dependenciesOf(last);
  return dependencies ? odds.chanceOfPath(touchingAny(dependencies, job.covers), job.inFlight) : 0;
}
