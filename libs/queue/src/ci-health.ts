import { isFailure } from '@landq/contracts';
import {
  coversAll,
  type Failure,
  holdsAll,
  meaningOfPass,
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
  type LockedQueue,
  retireBuilds,
  updateBuild,
} from '@landq/storage';

/** How long after it failed the bare target is built again, in case the cause was outside git. */
export const RECHECK_MS = 15_000;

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

  const retired = discard.map(({ id }) => id);
  for (const build of rows.filter(({ n }) => doubt.some(({ id }) => id === n))) {
    if (!(await hasFailedOnlyOnce(locked, build.n))) continue;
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
