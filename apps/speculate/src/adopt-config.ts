import { fingerprintOf } from '@landq/config';
import { replan } from '@landq/contracts';
import { NO_SCOPES } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { abandonTries, cancelBuild, endBuild, endRequest, queueRemoved } from '@landq/queue';
import {
  listLiveBuilds,
  listOpenChanges,
  type LockedQueue,
  retireBuildsOfOtherSettings,
  withQueueLock,
} from '@landq/storage';
import { onStart, type QueueContext } from '@landq/worker';

/** A changed config needs a new plan, since it may bring more slots or invalidate the builds so far. */
async function adopt(locked: LockedQueue, queueContext: QueueContext): Promise<void> {
  const { tx, queue, state } = locked;
  const { config, settings } = queueContext;
  const configHash = fingerprintOf(config);
  if (state.configHash === configHash) return;

  if (state.settings !== settings) state.green = NO_SCOPES;
  Object.assign(state, { configHash, settings, defaultBranch: null });
  await retireBuildsOfOtherSettings(tx, queue, settings);
  // A command that runs under the old settings can give no result that counts. Outside CI is left to report.
  for (const build of await listLiveBuilds(tx, queue))
    if (build.leaseUntil !== null && build.settings !== settings) await cancelBuild(locked, build);
  if (state.inFlight > 0) await publish(tx, replan, { queue, cause: ['configured', ++state.lastOccasion] });
}

/** No worker watches the builds of a queue that has left the config, so they are ended here with its requests and tries. */
async function windDown(locked: LockedQueue): Promise<void> {
  const { tx, queue } = locked;
  for (const { n } of await listOpenChanges(tx, queue))
    await endRequest(locked, n, queueRemoved(queue), ['conclude', 'config']);
  for (const { n } of await listLiveBuilds(tx, queue))
    await endBuild(locked, n, { status: 'lost', detail: 'its queue left the config' });
  await abandonTries(locked, `The queue ${queue} is no longer in the config.`);
}

export const adoptConfig = onStart(async ({ db, queueContexts, retiredContexts }) => {
  for (const queueContext of queueContexts)
    await withQueueLock(db, queueContext.queue, (locked) => adopt(locked, queueContext));
  for (const { queue } of retiredContexts) await withQueueLock(db, queue, windDown);
});
