import {
  endRequest,
  fullRefsOf,
  isBranchBeingMoved,
  misdirection,
  noteDeletedBranches,
  observeTarget,
  staleness,
} from '@landq/queue';
import { getRequest, listOpenChanges, withQueueLock } from '@landq/storage';
import { countBusyQueues, pulseOf, type QueueContext, queueTimer } from '@landq/worker';

/** The remote of an idle queue is read up to this many times less often. A new request always reads it at once. */
const MAX_SLOWDOWN = 12;

/** Each read starts git, so beyond a few busy queues they share a steady pace. A landing always reads the remote itself. */
const FEW_QUEUES = 10;
const GAP_MS = 300;

declare module '@landq/worker' {
  interface QueueMemory {
    endedBranchesReadAt?: number;
  }
}

/** No landing waits for this, so it keeps the pace of an idle queue. */
async function watchEndedBranches(queueContext: QueueContext): Promise<void> {
  const { memory, config } = queueContext;
  memory.endedBranchesReadAt ??= Date.now();
  if (Date.now() - memory.endedBranchesReadAt < MAX_SLOWDOWN * config.pollInterval) return;
  memory.endedBranchesReadAt = Date.now();
  await noteDeletedBranches(queueContext);
}

async function isDue(queueContext: QueueContext): Promise<boolean> {
  const { inFlight, tip, progressAt } = await pulseOf(queueContext);
  const last = queueContext.memory.remoteReadAt ?? 0;
  if (inFlight > 0)
    return Date.now() - last >= ((await countBusyQueues(queueContext.db)) - FEW_QUEUES) * GAP_MS;
  // A queue that has never had a request has no tip to keep up to date.
  if (tip === null) return false;
  return Date.now() - last >= Math.min(last - progressAt, MAX_SLOWDOWN * queueContext.config.pollInterval);
}

/** Notices direct pushes and moved branches early. A line held by a red target has nothing else to wake it. */
export const watchRemote = queueTimer(
  'watching the remote',
  ({ config }) => config.pollInterval,
  async (queueContext) => {
    const { db, queue } = queueContext;
    if (!(await isDue(queueContext))) return;
    queueContext.memory.remoteReadAt = Date.now();
    const open = await listOpenChanges(db, queue);
    const { refs, target } = await observeTarget(
      queueContext,
      fullRefsOf(open.flatMap(({ changes }) => changes)),
    );
    for (const request of open) {
      const { n, changes } = request;
      const ending = misdirection(queueContext, request, target) ?? staleness(changes, refs);
      if (ending && isBranchBeingMoved(queueContext, await getRequest(db, queue, n))) continue;
      if (ending)
        await withQueueLock(db, queue, (locked) => endRequest(locked, n, ending, ['conclude', 'runway']));
    }
    await watchEndedBranches(queueContext);
  },
);
