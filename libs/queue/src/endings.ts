import { conclude, type Ending, rejection, replan, requestId } from '@landq/contracts';
import { type Cause, publish } from '@landq/platform-publish';
import {
  findBatch,
  getRequest,
  listBatchesBuiltOn,
  type LockedQueue,
  updateBatch,
  updateRequest,
} from '@landq/storage';
import { callOffLanding, mayHaveLanded, openLanding } from './landings';
import { endEarlyBuild } from './tries/early';

export const builtOnUnlanded = (queue: string, beneath: number): Ending =>
  rejection('invalid', `It was written on top of ${requestId(queue, beneath)}, which did not land.`);

/**
 * Takes a request out of the line without a push, and hands it to `conclude`. The first ending stands. During
 * the request's own push the ending is deferred, since only the remote knows whether it landed.
 */
export async function endRequest(
  locked: LockedQueue,
  n: number,
  ending: Ending,
  cause: Cause,
): Promise<void> {
  const { tx, queue } = locked;
  const request = await getRequest(tx, queue, n);
  if (request.ending) return;

  const batch = await findBatch(tx, queue, n);
  if (batch?.state === 'landing') {
    if (mayHaveLanded(await openLanding(locked))) {
      return updateRequest(tx, request, { deferredEnding: request.deferredEnding ?? ending });
    }
    await callOffLanding(locked, `${requestId(queue, n)} left the line`);
  }

  await updateRequest(tx, request, { ending });
  await publish(tx, conclude, { queue, request: n, cause: [...cause] });
  if (!batch) return endEarlyBuild(locked, request);

  const landed = ending.status === 'landed';
  await updateBatch(tx, batch, { state: landed ? 'merged' : 'dropped' });
  for (const above of landed ? [] : await listBatchesBuiltOn(tx, queue, n)) {
    await endRequest(locked, above.n, builtOnUnlanded(queue, n), cause);
  }
  await publish(tx, replan, { queue, batch: n, cause: ['dropped'] });
}
