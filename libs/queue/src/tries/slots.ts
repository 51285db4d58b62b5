import type { QueueConfig } from '@landq/config';
import { EVERY_SCOPE } from '@landq/planner';
import { countSlotsInUse, getBuild, listOpenTries, type LockedQueue, updateTry } from '@landq/storage';
import { cancelBuild, queueBuilds } from '../builds';
import { listPauses } from '../holds/load';

/** Tries hold at most this share of the budget, since outside CI may be slow to give a slot back. */
const MAX_SHARE = 0.5;

/**
 * Stops tries, newest first, until the line can have the `wanted` slots, and starts tries in the slots that are then
 * spare. A stopped try starts again later. Returns how many slots the line may take now.
 */
export async function shareSlotsWithTries(
  locked: LockedQueue,
  config: QueueConfig,
  wanted: number,
): Promise<number> {
  const { tx, queue, state } = locked;
  const tries = state.lastTry > 0 ? await listOpenTries(tx, queue) : [];
  if (tries.length === 0 || state.tip === null) return wanted;

  const builds = await Promise.all(
    tries.flatMap(({ build }) => (build === null ? [] : getBuild(tx, queue, build))),
  );
  const countFree = async (): Promise<number> =>
    config.buildBudget - (await countSlotsInUse(tx, 'build', queue));
  const spare = (await countFree()) - wanted;
  if (spare < 0) {
    const running = builds.filter(({ status }) => status !== 'stopping').reverse();
    const stopping = builds.length - running.length;
    for (const build of running.slice(0, Math.max(0, -spare - stopping))) await cancelBuild(locked, build);
    return Math.max(0, await countFree());
  }

  const room = Math.min(spare, Math.ceil(config.buildBudget * MAX_SHARE) - builds.length);
  const waiting = (await listPauses(tx, queue)).length > 0 ? [] : tries.filter(({ build }) => build === null);
  for (const row of waiting.slice(0, Math.max(0, room))) {
    const plan = { batches: [], vouches: 0, covers: [EVERY_SCOPE], rerun: row.reruns, tryN: row.n };
    await queueBuilds(locked, [{ ...plan, targetVersion: state.version, targetSha: state.tip }]);
    await updateTry(tx, row, { build: state.lastBuild });
  }
  return wanted;
}
