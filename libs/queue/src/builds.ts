import {
  buildId,
  buildPlanned,
  type BuildStatus,
  CHANNELS,
  holdsSlot,
  isFailure,
  replan,
  requestId,
} from '@landq/contracts';
import type { Tx } from '@landq/database';
import { sharedScope, withScopes } from '@landq/planner';
import { notify, publish } from '@landq/platform-publish';
import { buildRequests, type BuildRow, builds, type LockedQueue, moves } from '@landq/storage';
import { learnFrom } from './estimates';

type Plan = Pick<BuildRow, 'batches' | 'vouches' | 'covers' | 'targetVersion' | 'targetSha' | 'rerun'>;

export type BuildResult = Partial<BuildRow> & {
  status: Exclude<BuildStatus, 'queued' | 'running' | 'stopping'>;
};

/** The batches in a build's `base..head`. */
export const vouchedBy = ({ batches, vouches }: Pick<BuildRow, 'batches' | 'vouches'>): number[] =>
  batches.slice(batches.length - vouches);

function announce(
  locked: LockedQueue,
  { n, status, batches }: Pick<BuildRow, 'n' | 'status' | 'batches'>,
): void {
  const head = batches.at(-1);
  locked.events.push({
    type: 'build',
    build: n,
    status,
    request: head ? requestId(locked.queue, head) : undefined,
  });
}

/** Takes a slot for each plan, and hands it to `build`. */
export async function queueBuilds(locked: LockedQueue, plans: Plan[]): Promise<void> {
  const { tx, queue, state, now } = locked;
  const rows = plans.map((plan) => ({
    ...plan,
    queue,
    n: ++state.lastBuild,
    status: 'queued' as const,
    live: true,
    createdAt: now,
  }));
  await builds.insert(tx, ...rows);
  await buildRequests.insert(
    tx,
    ...rows.flatMap((row) => vouchedBy(row).map((request) => ({ queue, request, build: row.n }))),
  );
  for (const row of rows) {
    announce(locked, row);
    await publish(tx, buildPlanned, { queue, build: row.n });
  }
}

/** Tells `speculate` of a build's status. Repeats of one status collapse into one message. */
export async function signalBuild(tx: Tx, { queue, n, status, batches }: BuildRow): Promise<void> {
  await publish(tx, replan, { queue, batch: batches.at(-1), cause: ['build-signal', n, status] });
}

export async function startBuild(
  locked: LockedQueue,
  build: BuildRow,
  patch: Partial<BuildRow>,
): Promise<void> {
  await builds.update(locked.tx, build, { ...patch, status: 'running', startedAt: locked.now });
  announce(locked, build);
}

/** One that has not begun ends at once. One that runs keeps its slot until whoever runs it says that it stopped. */
export async function cancelBuild(locked: LockedQueue, build: BuildRow): Promise<void> {
  if (build.status !== 'queued' && build.status !== 'running') return;
  // Once its branch may be on the remote, CI may be at work on it.
  if (build.status === 'queued' && !build.refOnRemote)
    return endBuild(locked, build, { status: 'cancelled' });
  await builds.update(locked.tx, build, { status: 'stopping' });
  announce(locked, build);
  notify(locked.tx, CHANNELS.buildStopping, buildId(locked.queue, build.n));
}

/** Frees a build's slot and records its result, unless it has one. A failure is rerun up to `retries` times. */
export async function endBuild(
  locked: LockedQueue,
  build: BuildRow,
  result: BuildResult,
  retries = 0,
): Promise<void> {
  if (!holdsSlot(build.status)) return;
  // What a build says after it was told to stop may only be the stop's doing.
  const status = build.status === 'stopping' ? 'cancelled' : result.status;
  const rerun = isFailure(status) && build.rerun < retries;
  const counts = !rerun && status !== 'cancelled' && status !== 'lost';

  await builds.update(locked.tx, build, {
    ...result,
    status,
    live: counts,
    leaseUntil: null,
    endedAt: locked.now,
  });
  announce(locked, build);
  if (counts) locked.state.progressAt = locked.now;
  if (status === 'passed') await notePass(locked, build);
  if (rerun) {
    const { batches, vouches, covers, targetVersion, targetSha } = build;
    await queueBuilds(locked, [
      { batches, vouches, covers, targetVersion, targetSha, rerun: build.rerun + 1 },
    ]);
  }
  await signalBuild(locked.tx, build);
}

async function notePass(locked: LockedQueue, build: BuildRow): Promise<void> {
  const { tx, queue, state } = locked;
  if (build.startedAt !== null)
    await learnFrom(locked, build.covers, { buildSec: (locked.now - build.startedAt) / 1000 });
  if (build.batches.length > 0 || build.settings !== state.settings) return;

  const since = 'WHERE queue = ? AND version > ? AND batch IS NULL';
  const pushes = await moves.select(tx, since, [queue, build.targetVersion]);
  if (pushes.every(({ scopes }) => !sharedScope(scopes, build.covers))) {
    state.green = withScopes(state.green, build.covers);
  }
}

/** Takes finished builds out of the planner's and the gate's sight. */
export async function retireBuilds({ tx, queue }: LockedQueue, numbers: readonly number[]): Promise<void> {
  if (numbers.length === 0) return;
  await tx.run('UPDATE builds SET live = FALSE WHERE queue = ? AND n IN (?) AND ended_at IS NOT NULL', [
    queue,
    numbers,
  ]);
}
