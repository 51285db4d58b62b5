import { hasForge } from '@landq/queue';
import { deleteOldPullReports, deleteRequestPulls, listOldRequestPulls } from '@landq/storage';
import { cleanUpInterval, type QueueContext, type Service, timerForQueues } from '@landq/worker';

async function cleanUp({ db, queue, remote }: QueueContext, before: number): Promise<void> {
  for (;;) {
    const old = await listOldRequestPulls(db, queue, before);
    if (old.length === 0) break;
    const refs = new Set(old.flatMap(({ keptRef }) => keptRef ?? []));
    if (refs.size > 0) await remote.deleteRefs([...refs]);
    await deleteRequestPulls(db, queue, old);
  }
  await deleteOldPullReports(db, queue, before);
}

/** After `keep.logs`, deletes what is stored about a pull request, and its failed candidate on the remote. */
export const deleteOldPulls: Service = (context) => {
  const keepMs = context.config.keep.logs;
  const timer = timerForQueues(
    hasForge,
    'deleting old pull requests',
    cleanUpInterval(keepMs),
    (queueContext) => cleanUp(queueContext, Date.now() - keepMs),
  );
  return timer(context);
};
