import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { updateBatch, updateRequest, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';

/** Changes the priority of a request in flight. */
export function setPriority({ db, queue }: Repository, n: number, priority: number): Promise<void> {
  return withQueueLock(db, queue, async ({ tx, state }) => {
    await updateRequest(tx, { queue, n }, { priority });
    await updateBatch(tx, { queue, n }, { priority });
    await publish(tx, replan, { queue, cause: ['priority', ++state.lastOccasion] });
  });
}
