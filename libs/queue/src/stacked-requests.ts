import { requestAccepted } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { listRequestsHeldBy, type LockedQueue, updateRequest } from '@landq/storage';

/** Lets `batch` look again at the requests that waited for request `n` to get its place or to end. */
export async function releaseRequestsHeldBy({ tx, queue, state }: LockedQueue, n: number): Promise<void> {
  for (const request of await listRequestsHeldBy(tx, queue, n)) {
    await updateRequest(tx, request, { heldBy: null });
    await publish(tx, requestAccepted, {
      queue,
      request: request.n,
      cause: ['released', ++state.lastOccasion],
    });
  }
}
