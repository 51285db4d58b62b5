import { buildPlanned, holdsSlot, isFailure, replan, requestId } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { sharedScope, withScopes } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  canCancelAtOnce,
  notifyStopping,
  retryDelayMs,
  type RunIdentity,
  type RunResult,
  type StartChanges,
} from '@landq/runs';
import {
  type BuildPlan,
  type BuildRow,
  type BuildSubject,
  findBuild,
  getBuild,
  insertBuilds,
  listMovesAfter,
  type LockedQueue,
  type QueueRow,
  updateBuild,
} from '@landq/storage';
import { settleTry } from './tries/settle';
import { hasPassedBeneathLater, isBare, learnThatCiWorks, learnThatTargetFails } from './ci-health';

export type BuildResult =
  | RunResult
  /** The same tree has passed before. */
  | (RunResult & BuildSubject & { status: 'passed' })
  | (Pick<BuildRow & { status: 'conflict' }, 'status' | 'conflict'> & { settings: string });

type BuildState = Pick<BuildRow, 'queue' | 'n' | 'status' | 'batches'> & { tryN?: number | null };

function emitBuildEvent(locked: LockedQueue, { queue, n, status, batches, tryN }: BuildState): void {
  const head = batches.at(-1);
  const request = head ? requestId(queue, head) : undefined;
  locked.events.push({ type: 'build', build: n, status, request, try: tryN ?? undefined });
}

/** Tells `speculate` of a build's status. Repeats of one status collapse into one message. */
export async function signalBuild(tx: Tx, { queue, n, status, batches }: BuildState): Promise<void> {
  await publish(tx, replan, { queue, batch: batches.at(-1), cause: ['build-signal', n, status] });
}

/** Takes a slot for each plan, and hands it to the `build` worker. */
export async function queueBuilds(locked: LockedQueue, plans: BuildPlan[]): Promise<void> {
  const { tx, queue, state, now } = locked;
  const builds = plans.map((plan) => ({ ...plan, queue, n: ++state.lastBuild, createdAt: now }));
  await insertBuilds(tx, builds);
  for (const build of builds) {
    emitBuildEvent(locked, { ...build, status: 'queued' });
    await publish(tx, buildPlanned, { queue, build: build.n }, { delayMs: retryDelayMs(state.noVerdicts) });
  }
}

/** Stores what a runner has done to start a build. Returns false if the build is no longer queued. */
export async function updateQueuedBuild(
  locked: LockedQueue,
  { n, createdAt }: RunIdentity,
  changes: BuildSubject & StartChanges,
): Promise<boolean> {
  const { tx, queue, now } = locked;
  const build = await findBuild(tx, queue, n);
  if (build?.status !== 'queued' || build.createdAt !== createdAt) return false;
  const starts = changes.status === 'running';
  await updateBuild(tx, build, { ...changes, startedAt: starts ? now : null });
  if (starts) emitBuildEvent(locked, { ...build, status: 'running' });
  return true;
}

export async function cancelBuild(locked: LockedQueue, build: BuildRow): Promise<void> {
  if (build.status !== 'queued' && build.status !== 'running') return;
  if (canCancelAtOnce(build)) return endBuild(locked, build.n, { status: 'cancelled' });
  await updateBuild(locked.tx, build, { status: 'stopping' });
  emitBuildEvent(locked, { ...build, status: 'stopping' });
  notifyStopping(locked.tx, { ...build, kind: 'build' });
}

/** Frees a build's slot and records its result, unless it has one. A failure is rerun up to `retries` times, or if it may be a flake. */
export async function endBuild(
  locked: LockedQueue,
  n: number,
  result: BuildResult,
  retries = 0,
): Promise<void> {
  const { tx, queue, state, now } = locked;
  const build = await getBuild(tx, queue, n);
  if (!holdsSlot(build.status)) return;
  // A failure after the build was told to stop may have been caused by the stop.
  const status = build.status === 'stopping' ? 'cancelled' : result.status;
  const mayBeFlake = result.status !== 'conflict' && result.runAgain === true;
  if (build.tryN !== null) {
    await updateBuild(tx, build, { ...result, status, leaseUntil: null, endedAt: now });
    emitBuildEvent(locked, { ...build, status });
    const runAgain = isFailure(status) && (build.rerun < retries || mayBeFlake);
    await settleTry(locked, await getBuild(tx, queue, n), {
      runAgain,
      wasStopped: build.status === 'stopping' || (build.status === 'queued' && status === 'cancelled'),
    });
    return signalBuild(tx, { ...build, status });
  }
  const willRerun =
    isFailure(status) &&
    (build.rerun < retries || mayBeFlake || (await hasPassedBeneathLater(locked, build)));
  const counts = !willRerun && status !== 'cancelled' && status !== 'lost';

  const changes = { ...result, status, live: counts, leaseUntil: null, endedAt: now };
  await updateBuild(tx, build, changes);
  const ended = { ...build, ...changes };
  emitBuildEvent(locked, ended);
  if (counts) state.progressAt = now;
  if (build.status === 'running') countNoVerdicts(state, n, result);
  if (status === 'passed') await learnFromPass(locked, ended);
  if (counts && isFailure(status) && isBare(build)) await learnThatTargetFails(locked, build);
  if (willRerun) {
    const { batches, vouches, covers, targetVersion, targetSha } = build;
    await queueBuilds(locked, [
      { batches, vouches, covers, targetVersion, targetSha, rerun: build.rerun + 1 },
    ]);
  }
  await signalBuild(tx, ended);
}

/** The count slows down the next builds, and the note tells waiting requests why. */
function countNoVerdicts(state: QueueRow, n: number, result: BuildResult): void {
  if (result.status === 'conflict') return;
  if (result.noVerdict || result.status === 'cancelled') {
    state.noVerdicts++;
    state.noVerdictNote = `build ${n} gave none (${result.detail ?? 'CI cancelled it'})`;
  } else if (result.status !== 'lost') {
    state.noVerdicts = 0;
    state.noVerdictNote = null;
  }
}

/** Learns that CI works. A pass of the bare target also shows that the target is green. */
async function learnFromPass(
  locked: LockedQueue,
  build: Pick<BuildRow, 'n' | 'startedAt' | 'covers' | 'batches' | 'settings' | 'targetVersion'>,
): Promise<void> {
  const { tx, queue, state } = locked;
  const { startedAt } = build;
  // A build that reused an earlier pass never started, and shows nothing about CI.
  if (startedAt !== null) {
    for (const outdated of await learnThatCiWorks(locked, { ...build, startedAt }))
      await cancelBuild(locked, outdated);
  }
  if (build.batches.length > 0 || build.settings !== state.settings) return;

  const moves = await listMovesAfter(tx, queue, build.targetVersion);
  const changedByDirectPush = moves.some(
    ({ batch, scopes }) => batch === null && sharedScope(scopes, build.covers),
  );
  if (!changedByDirectPush) state.green = withScopes(state.green, build.covers);
}
