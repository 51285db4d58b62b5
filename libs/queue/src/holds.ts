import { requestAccepted } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { type LockedQueue, requests } from '@landq/storage';

/** Lets `batch` look again at the requests that waited for request `n` to get its place or to end. */
export async function releaseThoseOn({ tx, queue, state }: LockedQueue, n: number): Promise<void> {
  const held = "FORCE INDEX (by_status) WHERE queue = ? AND status = 'accepted' AND held_by = ?";
  for (const request of await requests.select(tx, held, [queue, n])) {
    await requests.update(tx, request, { heldBy: null });
    await publish(tx, requestAccepted, {
      queue,
      request: request.n,
      cause: ['released', ++state.lastOccasion],
    });
  }
}
