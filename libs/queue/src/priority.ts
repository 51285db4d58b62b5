import { replan, requestId, UserError } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import {
  type Doer,
  getRequest,
  recordAction,
  updateBatch,
  updateRequest,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** Changes the priority of a request in flight. */
export function setPriority(
  { db, queue }: QueueContext,
  n: number,
  priority: number,
  doer: Doer,
): Promise<void> {
  return withQueueLock(db, queue, async (locked) => {
    const { tx, state } = locked;
    const request = await getRequest(tx, queue, n);
    const id = requestId(queue, n);
    if (request.ending)
      throw new UserError('wrong-state', `${id} is ${request.ending.status}, so it no longer waits.`);
    if (request.priority === priority) return;
    await updateRequest(tx, request, { priority });
    await updateBatch(tx, request, { priority });
    await recordAction(
      locked,
      'bump',
      doer,
      `changed the priority of ${id} from ${request.priority} to ${priority}`,
      n,
      { formerPriority: request.priority },
    );
    await publish(tx, replan, { queue, cause: ['priority', ++state.lastOccasion] });
  });
}
