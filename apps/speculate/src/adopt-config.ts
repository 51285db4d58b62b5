import { fingerprintOf, settingsOf } from '@landq/config';
import { replan } from '@landq/contracts';
import { NO_SCOPES } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { abandonTries, cancelJob, endBuildJob, endRequest, queueRemoved, ranUnder } from '@landq/queue';
import { closeBuild, isOpen } from '@landq/runs';
import {
  findPod,
  listLiveJobs,
  listOpenBuilds,
  listOpenChanges,
  type LockedQueue,
  retireJobs,
  withQueueLock,
} from '@landq/storage';
import { onStart, type QueueContext } from '@landq/worker';

/** A changed config needs a new plan, since it may bring more slots or invalidate the builds so far. */
async function adopt(locked: LockedQueue, queueContext: QueueContext): Promise<void> {
  const { tx, queue, state } = locked;
  const { config } = queueContext;
  const settings = settingsOf(config);
  const configHash = fingerprintOf(config);
  if (state.configHash === configHash) return;

  if (state.settings !== settings) state.green = NO_SCOPES;
  Object.assign(state, { configHash, settings, defaultBranch: null });
  const isCurrent = ranUnder(config);
  const outdated = (await listLiveJobs(tx, queue)).filter((job) => job.settings !== null && !isCurrent(job));
  await retireJobs(
    tx,
    queue,
    outdated.map(({ n }) => n),
  );
  // A command that runs under the old settings can give no result that counts. Outside CI is left to report.
  for (const job of outdated)
    if (job.leaseUntil !== null || (await findPod(tx, job))) await cancelJob(locked, job);
  if (state.inFlight > 0) await publish(tx, replan, { queue, cause: ['configured', ++state.lastOccasion] });
}

/** No worker watches the builds of a queue that has left the config, so they are ended here with its requests and tries. */
async function windDown(locked: LockedQueue): Promise<void> {
  const { tx, queue } = locked;
  for (const { n } of await listOpenChanges(tx, queue))
    await endRequest(locked, n, queueRemoved(queue), ['conclude', 'config']);
  await abandonTries(locked, `The queue ${queue} is no longer in the config.`);
  const ending = { status: 'lost', detail: 'its queue left the config' } as const;
  for (const job of (await listLiveJobs(tx, queue)).filter(isOpen)) await endBuildJob(locked, job, ending);
  for (const build of await listOpenBuilds(tx, 'build', queue)) await closeBuild(locked, build, ending);
}

export const adoptConfig = onStart(async ({ db, queueContexts, retiredContexts }) => {
  for (const queueContext of queueContexts)
    await withQueueLock(db, queueContext.queue, (locked) => adopt(locked, queueContext));
  for (const { queue } of retiredContexts) await withQueueLock(db, queue, windDown);
});
