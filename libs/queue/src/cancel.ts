import { type Ending, requestId } from '@landq/contracts';
import { getRequest, recordAction, withQueueLock } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { endRequest } from './endings';

/** It does nothing to a request that has an ending. During a push, it applies only if the push does not land. */
export function cancel(
  { db, queue }: QueueContext,
  n: number,
  actor: string,
  reason?: string,
): Promise<void> {
  const message = `Cancelled by ${actor}${reason?.trim() ? `: ${reason.trim()}` : '.'}`;
  const ending: Ending = { status: 'cancelled', reason: { kind: 'cancelled', message }, actor };
  return withQueueLock(db, queue, async (locked) => {
    const request = await getRequest(locked.tx, queue, n);
    if (request.ending || request.deferredEnding) return;
    await recordAction(locked, 'cancel', { actor, reason }, `cancelled ${requestId(queue, n)}`, n);
    await endRequest(locked, n, ending, ['conclude', 'cancel']);
  });
}
