import { isFailure } from '@landq/contracts';
import {
  coversAll,
  type Failure,
  holdsAll,
  meaningOfPass,
  outagesAround,
  type PastResult,
  passedBeneathLater,
  sharedScope,
  withoutScopes,
} from '@landq/planner';
import {
  type BuildRow,
  getBuild,
  listBuildsOfTree,
  listLiveBuilds,
  listLiveFailures,
  listResultsFrom,
  type LockedQueue,
  retireBuilds,
  updateBuild,
} from '@landq/storage';

/** How long after it failed the bare target is built again, in case the cause was outside git. */
export const RECHECK_MS = 15_000;

/** How many builds before a failure are searched for signs of an outage, and how many builds in all. */
const LOOK_BACK = 200;
const MAX_HISTORY = 2_000;

export const isBare = ({ batches, tryN }: Pick<BuildRow, 'batches' | 'tryN'>): boolean =>
  batches.length === 0 && tryN === null;

export const isDueForRecheck = (build: BuildRow, now: number): boolean =>
  isBare(build) && isFailure(build.status) && build.endedAt !== null && now - build.endedAt >= RECHECK_MS;

type Ran = Pick<BuildRow, 'n' | 'batches' | 'covers' | 'targetVersion'> & { startedAt: number };

const withBaseVersion = <Build extends Pick<BuildRow, 'targetVersion'>>(
  build: Build,
): Build & { baseVersion: number } => ({
  ...build,
  baseVersion: build.targetVersion,
});

/** Whether a build that is about to be recorded as failed has earned a second try, through a later change's pass. */
export async function hasPassedBeneathLater({ tx, queue }: LockedQueue, failed: BuildRow): Promise<boolean> {
  if (isBare(failed) || failed.rerun > 0 || failed.tree === null) return false;
  const passes = (await listLiveBuilds(tx, queue)).filter(({ status }) => status === 'passed');
  if (!passes.some((pass) => passedBeneathLater(withBaseVersion(failed), withBaseVersion(pass))))
    return false;
  return !(await listBuildsOfTree(tx, queue, failed.tree)).some(({ status }) => isFailure(status));
}

async function hasFailedOnlyOnce({ tx, queue }: LockedQueue, n: number): Promise<boolean> {
  const { tree } = await getBuild(tx, queue, n);
  const sameTree = tree === null ? [] : await listBuildsOfTree(tx, queue, tree);
  return sameTree.filter(({ status }) => isFailure(status)).length === 1;
}

/**
 * Finds the failures that may be an outage's doing. It reads past builds, because a landing retires a failure of the
 * bare target. If the pass does not cover that failure, its scope may simply be red, so those are only doubted.
 */
async function blameOnOutages(
  { tx, queue }: LockedQueue,
  failures: BuildRow[],
  pass: Ran,
): Promise<{ discard: BuildRow[]; doubt: BuildRow[] }> {
  const found = { discard: [] as BuildRow[], doubt: [] as BuildRow[] };
  if (failures.length === 0) return found;
  const from = Math.min(...failures.map(({ n }) => n)) - LOOK_BACK;
  const history = (await listResultsFrom(tx, queue, from, MAX_HISTORY)).map((result): PastResult => ({
    ...result,
    passed: result.status === 'passed',
    startedSec: result.startedAt / 1000,
  }));
  for (const build of failures) {
    if (build.startedAt === null) continue;
    const failure = { covers: build.covers, startedSec: build.startedAt / 1000 };
    const outages = outagesAround(failure, { startedSec: pass.startedAt / 1000 }, history);
    if (outages.some(({ covers }) => coversAll(pass.covers, covers))) found.discard.push(build);
    else if (outages.length > 0) found.doubt.push(build);
  }
  return found;
}

/**
 * Applies what a pass shows about CI to the failures before it. If it ends an outage, it returns the builds that
 * have been running since the outage, which must be started again.
 */
export async function learnThatCiWorks(locked: LockedQueue, pass: Ran): Promise<BuildRow[]> {
  const { tx, queue, state, now } = locked;
  const rows = (await listLiveFailures(tx, queue)).filter(({ doubted }) => !doubted);
  const failures = rows.map((build): Failure => ({
    ...withBaseVersion(build),
    id: build.n,
    // On a target that is not known to be green, nobody is accused until this very pass.
    accused: build.accused || (build.batches.length === 1 && !holdsAll(state.green, build.covers)),
    endedSec: (build.endedAt ?? now) / 1000,
  }));
  const times = { startedSec: pass.startedAt / 1000, previousPassSec: (state.passedAt ?? 0) / 1000 };
  const { endsOutage, discard, doubt, confirm } = meaningOfPass(
    { ...withBaseVersion(pass), ...times },
    failures,
  );
  state.passedAt = now;

  const rowsOf = (chosen: Failure[]): BuildRow[] => rows.filter(({ n }) => chosen.some(({ id }) => id === n));
  const inOutage = await blameOnOutages(locked, rowsOf(confirm), pass);
  const retired = [...rowsOf(discard), ...inOutage.discard].map(({ n }) => n);
  for (const build of new Set([...rowsOf(doubt), ...inOutage.doubt])) {
    if (retired.includes(build.n) || !(await hasFailedOnlyOnce(locked, build.n))) continue;
    // An accused batch is probably broken, so it does not return to the line for its second try.
    if (build.accused) await updateBuild(tx, build, { doubted: true });
    else retired.push(build.n);
  }
  await retireBuilds(tx, queue, retired);
  for (const { id } of confirm) await updateBuild(tx, { queue, n: id }, { confirmed: true });
  if (!endsOutage) return [];

  return (await listLiveBuilds(tx, queue)).filter(
    ({ status, covers, startedAt }) =>
      status === 'running' && sharedScope(covers, pass.covers) && (startedAt ?? now) <= pass.startedAt,
  );
}

/**
 * A target that has failed by itself is not green, whatever passed on it before, and no change stands accused in
 * those scopes any longer. Only its newest failure is kept.
 */
export async function learnThatTargetFails(
  { tx, queue, state }: LockedQueue,
  failure: Pick<Ran, 'n' | 'covers'>,
): Promise<void> {
  state.green = withoutScopes(state.green, failure.covers);
  for (const build of await listLiveFailures(tx, queue)) {
    if (isBare(build) && build.n !== failure.n && coversAll(failure.covers, build.covers))
      await retireBuilds(tx, queue, [build.n]);
    else if (build.accused && sharedScope(build.covers, failure.covers))
      await updateBuild(tx, build, { accused: false });
  }
}
