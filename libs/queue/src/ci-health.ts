import { isFailure } from '@landq/contracts';
import { coversAll, sharedScope, withoutScopes } from '@landq/planner';
import {
  type BuildRow,
  listLiveBuilds,
  listLiveFailures,
  type LockedQueue,
  retireBuilds,
  updateBuild,
} from '@landq/storage';

// A build may fail because CI is broken. So a failure counts against a change only once it is `confirmed`: another
// build of the same scopes has passed, which began no earlier and ended no earlier. See docs/concepts.md.

/** How long after it failed the bare target is built again, in case the cause was outside git. */
export const RECHECK_MS = 15_000;

export const isBare = ({ batches }: Pick<BuildRow, 'batches'>): boolean => batches.length === 0;

export const isDueForRecheck = (build: BuildRow, now: number): boolean =>
  isBare(build) && isFailure(build.status) && build.endedAt !== null && now - build.endedAt >= RECHECK_MS;

type Ran = Pick<BuildRow, 'n' | 'batches' | 'covers'> & { startedAt: number };

/**
 * Applies what a pass shows about CI to the failures before it. If it ends an outage, it returns the builds that
 * have been running since the outage, which must be started again.
 */
export async function learnThatCiWorks({ tx, queue }: LockedQueue, pass: Ran): Promise<BuildRow[]> {
  const related = (build: BuildRow): boolean => sharedScope(build.covers, pass.covers) !== undefined;
  const beganEarlier = (build: BuildRow): boolean =>
    build.startedAt !== null && build.startedAt <= pass.startedAt;
  const failures = (await listLiveFailures(tx, queue)).filter(related);

  const endsOutage = isBare(pass) && failures.some(isBare);
  if (endsOutage) {
    await retireBuilds(
      tx,
      queue,
      failures.map(({ n }) => n),
    );
    const live = await listLiveBuilds(tx, queue);
    return live.filter((build) => build.status === 'running' && related(build) && beganEarlier(build));
  }

  for (const failure of failures) {
    const isConfirmed = !isBare(failure) && beganEarlier(failure) && coversAll(pass.covers, failure.covers);
    if (isConfirmed && !failure.confirmed) await updateBuild(tx, failure, { confirmed: true });
  }
  return [];
}

/** A target that has failed by itself is not green, whatever passed on it before. Only its newest failure is kept. */
export async function learnThatTargetFails(
  { tx, queue, state }: LockedQueue,
  failure: Pick<Ran, 'n' | 'covers'>,
): Promise<void> {
  state.green = withoutScopes(state.green, failure.covers);
  const older = (await listLiveFailures(tx, queue)).filter(
    (build) => isBare(build) && build.n !== failure.n && coversAll(failure.covers, build.covers),
  );
  await retireBuilds(
    tx,
    queue,
    older.map(({ n }) => n),
  );
}
