import { replan, requestAccepted, requestId } from '@landq/contracts';
import { onBehalfOf, TransientFault } from '@landq/faults';
import { commitsOfEach } from '@landq/git';
import { isEvery, unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  builtOnUnlanded,
  endRequest,
  moveRequest,
  observeTarget,
  passRateFor,
  releaseRequestsHeldBy,
  sameDestination,
  targetRef,
} from '@landq/queue';
import {
  findBatches,
  findRequest,
  findRequests,
  getQueue,
  insertBatches,
  listRequestsToAdmit,
  type LockedQueue,
  MAX_TERM_LENGTH,
  type RequestRow,
  updateRequest,
  withQueueLock,
} from '@landq/storage';
import { defineEffect, type QueueContext } from '@landq/worker';
import { examine, type Examined } from './examine';
import type { Fetched } from './fetched';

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
        await onBehalfOf(requestId(queue, request.n), () => place(locked, request, examined));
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

async function place(locked: LockedQueue, { n, createdAt }: RequestRow, examined: Examined): Promise<void> {
  const { tx, queue, now } = locked;
  const request = await findRequest(tx, queue, n);
  // After a restore from a backup, the number may belong to another request than the one that was examined.
  if (request?.status !== 'accepted' || request.ending || request.createdAt !== createdAt) return;
  if ('ending' in examined) return endRequest(locked, n, examined.ending, ['conclude', 'batch']);

  const beneath = await findBatches(tx, queue, examined.requires);
  // A request beneath it has no batch if it ended before it got a place, or may still be held for its approvals.
  const placeless = await findRequests(
    tx,
    queue,
    examined.requires.filter((other) => !beneath.some((batch) => batch.n === other)),
  );
  const dropped =
    beneath.find(({ state }) => state === 'dropped') ??
    placeless.find(({ ending }) => ending && ending.status !== 'landed');
  if (dropped) return endRequest(locked, n, builtOnUnlanded(queue, dropped.n), ['conclude', 'batch']);
  const held = placeless.find(({ ending }) => !ending);
  if (held) return updateRequest(tx, request, { heldBy: held.n });

  const open = beneath.filter(({ state }) => state !== 'merged');
  const scopes = unionOf(examined.scopes, ...open.map((batch) => batch.scopes));
  const wide = [examined, ...open].filter((each) => isEvery(each.scopes));
  const isListed = wide.length > 0 && wide.every(({ listed }) => listed);
  await insertBatches(tx, [
    {
      queue,
      n,
      state: 'waiting',
      scopes,
      listed: isListed ? unionOf(...wide.map(({ listed }) => listed ?? [])) : null,
      requires: [...new Set(open.flatMap((batch) => [...batch.requires, batch.n]))].sort((a, b) => a - b),
      priority: request.priority,
      redrawsScopes: examined.redrawsScopes ?? false,
      passRate: await passRateFor(tx, queue, scopes),
      recipes: examined.recipes,
      createdAt: now,
    },
  ]);
  await moveRequest(locked, request, 'speculating', {
    scopes,
    scopeNote: examined.scopeNote ?? null,
    note: examined.scopeNote,
    authors: examined.authors.map((name) => name.slice(0, MAX_TERM_LENGTH)),
  });
  await publish(tx, replan, { queue, batch: n, cause: [] });
}
