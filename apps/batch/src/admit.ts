import { replan, requestAccepted, requestId } from '@landq/contracts';
import { onBehalfOf, TransientFault } from '@landq/faults';
import { commitsOfEach } from '@landq/git';
import { unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  batchesNumbered,
  builtOnUnlanded,
  endRequest,
  estimateFor,
  moveRequest,
  observeTarget,
  releaseThoseOn,
  requestsNumbered,
  targetRef,
} from '@landq/queue';
import { batches, type LockedQueue, queues, type RequestRow, requests, withQueueLock } from '@landq/storage';
import { defineEffect, type Repository } from '@landq/worker';
import { examine, type Examined, type Ground } from './examine';

const AT_A_TIME = 64;

/** Gives every accepted request its place, oldest first, so that a stack finds its lower part already there. */
export const admitRequests = defineEffect(
  requestAccepted,
  async ({ queue }, { db, repository: repositoryOf }) => {
    const repository = repositoryOf(queue);
    for (;;) {
      const accepted = await requests.select(
        db,
        `FORCE INDEX (by_status) WHERE queue = ? AND status = 'accepted' AND ending IS NULL
         AND hold IS NULL AND held_by IS NULL ORDER BY n LIMIT ?`,
        [queue, AT_A_TIME],
      );
      if (accepted.length === 0) return;

      const ground = await fetchGround(repository, accepted);
      for (const request of accepted) {
        await onBehalfOf(requestId(queue, request.n), async () => {
          const examined = await examine(repository, ground, request);
          await withQueueLock(db, queue, async (locked) => {
            await place(locked, request.n, examined);
            if (repository.config.forge) await releaseThoseOn(locked, request.n);
          });
        });
      }
      await repository.remote.markTip(ground.tip);
    }
  },
  { collapse: true },
);

/** One fetch brings the tip and all the requests' changes. */
async function fetchGround(repository: Repository, accepted: RequestRow[]): Promise<Ground> {
  const state = await queues.get(repository.db, repository.queue);
  // The gateway has just read the remote. Where it saw what is stored, there is no need to ask again.
  const { target, tip } =
    state.tip !== null && accepted.every(({ tipSeen }) => tipSeen === state.tip)
      ? { target: await targetRef(repository), tip: state.tip }
      : await observeTarget(repository);

  const changes = accepted.flatMap((request) => request.changes);
  const wants = changes.flatMap(({ sha, fullRef, pull }) => [
    { sha, ref: fullRef },
    ...(pull?.baseSha ? [{ sha: pull.baseSha }] : []),
  ]);
  const gone = await repository.remote.fetch([{ sha: tip, ref: target }, ...wants]);
  if (gone.has(tip)) {
    await observeTarget(repository);
    throw new TransientFault('the target was rewritten while it was being fetched');
  }
  const heads = changes.map(({ sha }) => sha).filter((sha) => !gone.has(sha));
  const commits = await commitsOfEach(repository.clone, tip, heads);
  return { tip, gone, commits, firstUnseenLanding: state.openLanding ?? state.lastLanding + 1 };
}

async function place(locked: LockedQueue, n: number, examined: Examined): Promise<void> {
  const { tx, queue, now } = locked;
  const request = await requests.get(tx, queue, n);
  if (request.status !== 'accepted' || request.ending) return;
  if ('ending' in examined) return endRequest(locked, n, examined.ending, ['conclude', 'batch']);

  const beneath = await batchesNumbered(tx, queue, examined.requires);
  // One beneath it may have ended before it got a place, or still be held for its approvals.
  const placeless = await requestsNumbered(
    tx,
    queue,
    examined.requires.filter((other) => !beneath.some((batch) => batch.n === other)),
  );
  const dropped =
    beneath.find(({ state }) => state === 'dropped') ??
    placeless.find(({ ending }) => ending && ending.status !== 'landed');
  if (dropped) return endRequest(locked, n, builtOnUnlanded(queue, dropped.n), ['conclude', 'batch']);
  const held = placeless.find(({ ending }) => !ending);
  if (held) return requests.update(tx, request, { heldBy: held.n });

  const open = beneath.filter(({ state }) => state !== 'merged');
  const scopes = unionOf(examined.scopes, ...open.map((batch) => batch.scopes));
  await batches.insert(tx, {
    queue,
    n,
    state: 'waiting',
    scopes,
    requires: [...new Set(open.flatMap((batch) => [...batch.requires, batch.n]))].sort((a, b) => a - b),
    priority: request.priority,
    ...(await estimateFor(tx, queue, scopes)),
    recipes: examined.recipes,
    createdAt: now,
  });
  await moveRequest(locked, request, 'speculating', {
    scopes,
    scopeNote: examined.scopeNote ?? null,
    note: examined.scopeNote,
  });
  await publish(tx, replan, { queue, batch: n, cause: [] });
}
