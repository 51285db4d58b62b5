import { requestAccepted, requestId } from '@landq/contracts';
import { onBehalfOf, TransientFault } from '@landq/faults';
import { commitsOfEach } from '@landq/git';
import { observeTarget, releaseRequestsHeldBy, sameDestination, targetRef } from '@landq/queue';
import { getQueue, listRequestsToAdmit, type RequestRow, withQueueLock } from '@landq/storage';
import { defineEffect, type QueueContext } from '@landq/worker';
import { examine, type Examined } from './examine';
import type { Fetched } from './fetched';
import { place } from './place';

const AT_A_TIME = 64;
/** A request that has been examined waits this long at most for others to share the queue's lock with. */
const GROUP_MS = 100;

/** Gives every accepted request its place in the line. The oldest goes first, so that a stack's lower part is there. */
export const admitRequests = defineEffect(
  requestAccepted,
  async ({ queue }, { db, contextOf }) => {
    const queueContext = contextOf(queue);
    for (;;) {
      const accepted = await listRequestsToAdmit(db, queue, AT_A_TIME);
      if (accepted.length === 0) return;

      const fetched = await fetchChanges(queueContext, accepted);
      while (accepted.length > 0) accepted.splice(0, await admitGroup(queueContext, fetched, accepted));
      await queueContext.remote.markTip(fetched.tip);
    }
  },
  { collapse: true },
);

/**
 * Examines the first few of `accepted`, places them under one lock, and returns how many they were. With a lock for each,
 * a crowd would enter the line no faster than its builds end.
 */
async function admitGroup(
  queueContext: QueueContext,
  fetched: Fetched,
  accepted: RequestRow[],
): Promise<number> {
  const { db, queue, config } = queueContext;
  const group = new Map<RequestRow, Examined>();
  const until = performance.now() + GROUP_MS;
  try {
    for (const request of accepted) {
      const id = requestId(queue, request.n);
      group.set(request, await onBehalfOf(id, () => examine(queueContext, fetched, request)));
      if (performance.now() > until) break;
    }
  } finally {
    // A request that cannot be examined does not hold up those before it.
    await withQueueLock(db, queue, async (locked) => {
      for (const [request, examined] of group) {
        await onBehalfOf(requestId(queue, request.n), () => place(locked, config, request, examined));
        if (config.forge) await releaseRequestsHeldBy(locked, request.n);
      }
    });
  }
  return group.size;
}

/** One fetch brings the tip and all the requests' changes. */
async function fetchChanges(queueContext: QueueContext, accepted: RequestRow[]): Promise<Fetched> {
  const state = await getQueue(queueContext.db, queueContext.queue);
  // The gateway has just read the remote. If it saw the stored tip, there is no need to read it again.
  const sawStoredTip = ({ tipSeen, destination }: RequestRow): boolean =>
    tipSeen === state.tip && sameDestination(destination, state.destination);
  const { target, tip } =
    state.tip !== null && accepted.every(sawStoredTip)
      ? { target: await targetRef(queueContext), tip: state.tip }
      : await observeTarget(queueContext);

  const changes = accepted.flatMap((request) => request.changes);
  const wants = changes.flatMap(({ sha, fullRef, pull }) => [
    { sha, ref: fullRef },
    ...(pull?.baseSha ? [{ sha: pull.baseSha }] : []),
  ]);
  const gone = await queueContext.remote.fetch([{ sha: tip, ref: target }, ...wants]);
  if (gone.has(tip)) {
    await observeTarget(queueContext);
    throw new TransientFault('the target was rewritten while it was being fetched');
  }
  const heads = changes.map(({ sha }) => sha).filter((sha) => !gone.has(sha));
  const commits = await commitsOfEach(queueContext.clone, tip, heads);
  const firstUnseenLanding = state.openLanding ?? state.lastLanding + 1;
  return { target, tip, gone, commits, firstUnseenLanding };
}
