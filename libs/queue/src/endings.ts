import { conclude, type Ending, isFinal, rejection, replan, requestId } from '@landq/contracts';
import { type Cause, publish } from '@landq/platform-publish';
import { batches, type BatchRow, type LockedQueue, type RequestRow, requests } from '@landq/storage';
import { callOffLanding, openLanding } from './landings';
import { moveRequest } from './requests';

/** The batches in flight that were written on top of batch `n`. */
export async function batchesBuiltOn({ tx, queue }: LockedQueue, n: number): Promise<BatchRow[]> {
  const stacked = await batches.select(
    tx,
    "WHERE queue = ? AND state IN ('waiting', 'landing') AND n > ? AND requires <> '[]' ORDER BY n",
    [queue, n],
  );
  return stacked.filter(({ requires }) => requires.includes(n));
}

export const builtOnUnlanded = (queue: string, beneath: number): Ending =>
  rejection('invalid', `It was written on top of ${requestId(queue, beneath)}, which did not land.`);

/**
 * Takes a request out of the line without a push, and hands it to `conclude`. The first verdict stands. During
 * the request's own push the verdict waits, since only the remote knows whether it landed.
 */
export async function endRequest(
  locked: LockedQueue,
  n: number,
  ending: Ending,
  cause: Cause,
): Promise<void> {
  const { tx, queue } = locked;
  const request = await requests.get(tx, queue, n);
  if (request.ending) return;

  const batch = await batches.find(tx, queue, n);
  if (batch?.state === 'landing') {
    const landing = await openLanding(locked);
    if (landing?.state === 'pushing' || landing?.landed) {
      return requests.update(tx, request, { deferredEnding: request.deferredEnding ?? ending });
    }
    await callOffLanding(locked, `${requestId(queue, n)} left the line`);
  }

  await requests.update(tx, request, { ending });
  await publish(tx, conclude, { queue, request: n, cause: [...cause] });
  if (!batch) return;

  await batches.update(tx, batch, { state: 'dropped' });
  for (const above of await batchesBuiltOn(locked, n)) {
    await endRequest(locked, above.n, builtOnUnlanded(queue, n), cause);
  }
  await publish(tx, replan, { queue, batch: n, cause: ['dropped'] });
}

/** Makes a request's verdict its final status. It answers false if that was done before. */
export async function finishRequest(locked: LockedQueue, request: RequestRow): Promise<boolean> {
  if (!request.ending || isFinal(request.status)) return false;
  const { status, reason, actor } = request.ending;
  await moveRequest(locked, request, status, {
    note: reason.message.split('\n')[0],
    actor,
    endedAt: locked.now,
  });
  locked.state.inFlight--;
  locked.state.progressAt = locked.now;
  return true;
}
