import {
  endRequest,
  fullRefsOf,
  isBranchBeingMoved,
  misdirection,
  observeTarget,
  staleness,
} from '@landq/queue';
import { getQueue, getRequest, listOpenChanges, withQueueLock } from '@landq/storage';
import { queueTimer } from '@landq/worker';

/** Notices direct pushes and moved branches early. A line held by a red target has nothing else to wake it. */
export const watchRemote = queueTimer(
  'watching the remote',
  ({ config }) => config.pollInterval,
  async (repository) => {
    const { db, queue } = repository;
    const open = await listOpenChanges(db, queue);
    // A queue that has never had a request has no tip to keep up to date.
    if (open.length === 0 && (await getQueue(db, queue)).tip === null) return;

    const { refs, target } = await observeTarget(
      repository,
      fullRefsOf(open.flatMap(({ changes }) => changes)),
    );
    for (const request of open) {
      const { n, changes } = request;
      const ending = misdirection(repository, request, target) ?? staleness(changes, refs);
      if (ending && isBranchBeingMoved(repository, await getRequest(db, queue, n))) continue;
      if (ending)
        await withQueueLock(db, queue, (locked) => endRequest(locked, n, ending, ['conclude', 'runway']));
    }
  },
);
