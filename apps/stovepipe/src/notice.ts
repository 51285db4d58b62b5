import { headMoved } from '@landq/contracts';
import { fetchTip, readRemote } from '@landq/queue';
import { createOrResetStovepipe, getQueue, getStovepipe } from '@landq/storage';
import { advance, hasVerify, recordHead, type VerifiedContext, withStovepipe } from '@landq/stovepipe';
import { defineEffect, onStart } from '@landq/worker';
import { stepsTo } from './steps';
import { stovepipeTimer, verified } from './verified';

/** Reads the target, and records its head if that is new. */
export async function noticeHead(queueContext: VerifiedContext): Promise<void> {
  const { db, queue, remote } = queueContext;
  for (let recorded = false; !recorded;) {
    const [before, { openLanding, lastLanding }] = await Promise.all([
      getStovepipe(db, queue),
      getQueue(db, queue),
    ]);
    const seen = await readRemote(queueContext);
    if (seen.tip === before.head) return;

    await fetchTip(queueContext, seen);
    const head = {
      ...(await stepsTo(queueContext, before, seen.tip)),
      unseenLanding: openLanding ?? lastLanding + 1,
    };
    recorded = await withStovepipe(queueContext, async (stovepipe) => {
      // Another replica may have stored a newer head since the remote was read.
      if (stovepipe.state.lastCommit !== before.lastCommit || stovepipe.state.green !== before.green)
        return false;
      await recordHead(stovepipe, head);
      return true;
    });
    await remote.markTip(seen.tip);
  }
}

export const noticeMovedHead = defineEffect(
  headMoved,
  ({ queue }, context) => noticeHead(verified(context, queue)),
  {
    collapse: true,
  },
);

export const pollTarget = stovepipeTimer('polling the target', noticeHead);

/** The config may have changed since the last run, with more slots or another `promote` branch. */
export const startStovepipes = onStart(async ({ db, queueContexts }) => {
  for (const queueContext of queueContexts.filter(hasVerify)) {
    await createOrResetStovepipe(db, queueContext.queue);
    await withStovepipe(queueContext, advance);
  }
});
