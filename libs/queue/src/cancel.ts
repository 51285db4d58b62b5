import type { Ending } from '@landq/contracts';
import { getRequest, listActionsOn, recordAction, withQueueLock } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { resultOfCancel } from './cancel-record';
import { endRequest } from './endings';

/** Cancels a request, unless it has already ended. During a push, it applies only if the push does not land. */
export function cancel(
  { db, queue }: QueueContext,
  n: number,
  actor: string,
  reason?: string,
): Promise<void> {
  const message = `Cancelled by ${actor}${reason?.trim() ? `: ${reason.trim()}` : '.'}`;
  const ending: Ending = { status: 'cancelled', reason: { kind: 'cancelled', message }, actor };
  return withQueueLock(db, queue, async (locked) => {
    const { tx } = locked;
    const request = await getRequest(tx, queue, n);
    if (request.ending?.status === 'cancelled') return;
    // A second click or a repeated call is not a second action.
    if ((await listActionsOn(tx, request, 'cancel')).some((earlier) => earlier.actor === actor)) return;

    await endRequest(locked, n, ending, ['conclude', 'cancel']);
    const { outcome, summary } = resultOfCancel(request, (await getRequest(tx, queue, n)).ending);
    await recordAction(locked, 'cancel', { actor, reason }, summary, n, { outcome });
  });
}
