import { buildPlanned, holdsSlot, replan, requestId } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { greenAfterCheck } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  askToStop,
  type RunIdentity,
  type RunResult,
  type Settlement,
  settleRun,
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
  updateBuild,
  updateTry,
} from '@landq/storage';
import { settleTry } from './tries/settle';

export type BuildResult =
  | RunResult
  /** The same tree has passed before. */
  | (RunResult & BuildSubject & { status: 'passed' })
  | (Pick<BuildRow & { status: 'conflict' }, 'status' | 'conflict'> & { settings: string });

type BuildState = Pick<BuildRow, 'queue' | 'n' | 'status' | 'batches'> & { tryN?: number | null };

export const isBare = ({ batches, tryN }: Pick<BuildRow, 'batches' | 'tryN'>): boolean =>
  batches.length === 0 && tryN === null;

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
    if (build.tryN) await updateTry(tx, { queue, n: build.tryN }, { build: build.n });
    await publish(tx, buildPlanned, { queue, build: build.n });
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
  if (await askToStop(locked.tx, { ...build, kind: 'build' }, build))
    emitBuildEvent(locked, { ...build, status: 'stopping' });
  else await endBuild(locked, build.n, { status: 'cancelled' });
}

/** Frees a build's slot and records its result, unless it has one. A result that does not count yet is repeated. */
export async function endBuild(
  locked: LockedQueue,
  n: number,
  result: BuildResult,
  retries = 0,
): Promise<void> {
  const { tx, queue, now } = locked;
  const build = await getBuild(tx, queue, n);
  if (!holdsSlot(build.status)) return;
  // A conflict is found before CI is asked, so there is no run to settle.
  const { status, verdict, repeats } =
    result.status === 'conflict'
      ? { status: result.status, verdict: undefined, repeats: undefined }
      : settleRun(build, result, retries);
  const counts = verdict !== 'interrupted' && !repeats;

  const standing = counts && build.tryN === null ? build.standing : 'retired';
  await updateBuild(tx, build, { ...result, status, standing, leaseUntil: null, endedAt: now });
  emitBuildEvent(locked, { ...build, status });
  if (repeats) {
    const { batches, vouches, covers, targetVersion, targetSha, standing, tryN } = build;
    await queueBuilds(locked, [
      { batches, vouches, covers, targetVersion, targetSha, standing, tryN, repeats },
    ]);
  } else if (build.tryN !== null) {
    if (counts) await settleTry(locked, build.tryN, n);
    else await updateTry(tx, { queue, n: build.tryN }, { build: null });
  }
  // CI was seen to work just before a second try, so its silence is no sign of an outage.
  const isOwnSilence = verdict === 'none' && build.standing === 'second-try';
  if (build.tryN === null && verdict !== 'interrupted' && !isOwnSilence)
    await learnFromBuild(locked, await getBuild(tx, queue, n), verdict);
  await signalBuild(tx, { ...build, status });
}

/** Notes what a build of the line shows about CI, and about the target. */
async function learnFromBuild(
  { tx, queue, state, now }: LockedQueue,
  build: BuildRow,
  verdict: Settlement['verdict'] | undefined,
): Promise<void> {
  const { n, detail, startedAt, covers, standing, settings } = build;
  if (verdict === 'none') state.noVerdictNote = `build ${n} gave none (${detail ?? 'CI cancelled it'})`;
  else if (startedAt !== null) state.noVerdictNote = null;
  if (standing === 'retired') return;

  if (verdict !== 'none') state.progressAt = now;
  if (verdict === 'passed' && startedAt !== null) state.passedAt = now;
  if (!isBare(build) || settings !== state.settings) return;
  const moves = await listMovesAfter(tx, queue, build.targetVersion);
  state.green = greenAfterCheck(
    state.green,
    { covers, status: verdict === 'passed' ? 'passed' : 'failed' },
    moves.map(({ batch, scopes }) => ({ batch: batch ?? undefined, scopes })),
  );
}
