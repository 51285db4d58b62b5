import { isFailure } from '@landq/contracts';
import { coversAll, sharedScope, withoutScopes } from '@landq/planner';
import {
  type BuildRow,
  listBuildsOfTree,
  listLiveBuilds,
  listLiveFailures,
  type LockedQueue,
  retireBuilds,
  updateBuild,
} from '@landq/storage';

// A build may fail because CI is broken. So a failure counts against a change only once it is `confirmed`: a build of
// the same scopes has begun after it ended, and has passed. See docs/concepts.md.

/** How long after it failed the bare target is built again, in case the cause was outside git. */
export const RECHECK_MS = 15_000;

export const isBare = ({ batches }: Pick<BuildRow, 'batches'>): boolean => batches.length === 0;

export const isDueForRecheck = (build: BuildRow, now: number): boolean =>
  isBare(build) && isFailure(build.status) && build.endedAt !== null && now - build.endedAt >= RECHECK_MS;

type Ran = Pick<BuildRow, 'n' | 'batches' | 'covers'> & { startedAt: number };

/** With no pass between them, failures of unrelated changes or of the bare target look like an outage. */
function looksLikeOutage(failures: BuildRow[]): boolean {
  const areUnrelated = (a: BuildRow, b: BuildRow): boolean => !a.batches.some((n) => b.batches.includes(n));
  return failures.some((a) => failures.some((b) => areUnrelated(a, b)));
}

/** Returns the failures whose trees have failed only once. Building those again cannot go on for ever. */
async function firstFailures({ tx, queue }: LockedQueue, failures: BuildRow[]): Promise<BuildRow[]> {
  const first = [];
  for (const failure of failures) {
    const sameTree = failure.tree === null ? [] : await listBuildsOfTree(tx, queue, failure.tree);
    if (sameTree.filter(({ status }) => isFailure(status)).length === 1) first.push(failure);
  }
  return first;
}

/**
 * Applies what a pass shows about CI to the failures before it. If it ends an outage, it returns the builds that
 * have been running since the outage, which must be started again.
 */
export async function learnThatCiWorks(locked: LockedQueue, pass: Ran): Promise<BuildRow[]> {
  const { tx, queue, state, now } = locked;
  const retire = (builds: BuildRow[]): Promise<void> =>
    retireBuilds(
      tx,
      queue,
      builds.map(({ n }) => n),
    );
  const isRelated = (build: BuildRow): boolean => sharedScope(build.covers, pass.covers) !== undefined;
  const failures = await listLiveFailures(tx, queue);
  const previousPassAt = state.passedAt ?? 0;
  state.passedAt = now;

  if (isBare(pass) && failures.filter(isRelated).some(isBare)) {
    const elsewhere = failures.filter(
      (failure) => !isBare(failure) && !failure.confirmed && !isRelated(failure),
    );
    await retire([...failures.filter(isRelated), ...(await firstFailures(locked, elsewhere))]);
    const running = (await listLiveBuilds(tx, queue)).filter(({ status }) => status === 'running');
    return running.filter((build) => isRelated(build) && (build.startedAt ?? now) <= pass.startedAt);
  }

  const inARow = failures.filter(({ endedAt }) => (endedAt ?? now) > previousPassAt);
  const unconfirmed = failures.filter((failure) => !isBare(failure) && !failure.confirmed);
  if (looksLikeOutage(inARow)) {
    await retire(
      await firstFailures(
        locked,
        inARow.filter((failure) => unconfirmed.includes(failure)),
      ),
    );
  }
  for (const failure of unconfirmed) {
    if ((failure.endedAt ?? now) <= pass.startedAt && coversAll(pass.covers, failure.covers))
      await updateBuild(tx, failure, { confirmed: true });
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
