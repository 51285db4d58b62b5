import type { Config } from '@landq/config';
import { branchSpent, forgeDue, landResult, requestId } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { type EndedRequest, getRequest, type LockedQueue } from '@landq/storage';
import { closeDeadLettersOf } from './dead-letters';
import { releaseRequestsHeldBy } from './stacked-requests';
import { finishRequest } from './requests';
import { landingsOf, requestView } from './views';
import { publishWebhooks } from './webhooks';

/**
 * Makes a request's ending its final status, and tells the forge, its agent and the webhooks in the same
 * transaction. Returns nothing if that was done before.
 */
export async function concludeRequest(
  locked: LockedQueue,
  n: number,
  config: Config,
): Promise<EndedRequest | undefined> {
  const { tx, queue } = locked;
  const request = await finishRequest(locked, await getRequest(tx, queue, n));
  if (!request) return undefined;
  const { status, changes, agentId } = request;
  const queueConfig = config.queues[queue];

  if (queueConfig?.forge) {
    await releaseRequestsHeldBy(locked, n);
    if (changes.some(({ pull }) => pull))
      await publish(tx, forgeDue, { queue, request: n, cause: ['ended'] });
  }
  // A revert that is a pull request keeps its branch, since deleting that would close the pull request.
  const [{ fullRef, pull } = {}] = changes;
  if (request.undoes !== null && fullRef && !pull)
    await publish(tx, branchSpent, { queue, request: n, ref: fullRef });
  if (status === 'landed') await closeDeadLettersOf(locked, request);
  if (agentId) await publish(tx, landResult, { queue, request: n, status });
  if (status === 'landed' || status === 'rejected') {
    await publishWebhooks(locked, queueConfig, requestId(queue, n), status, async () => {
      const [landing] = await landingsOf(tx, queue, [request]);
      return requestView(request, undefined, landing);
    });
  }
  return request;
}
