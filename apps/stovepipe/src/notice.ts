import { headMoved } from '@landq/contracts';
import { fetchTip, readRemote } from '@landq/queue';
import { queues } from '@landq/storage';
import { advance, recordHead, stovepipes } from '@landq/stovepipe';
import { defineEffect, type Service } from '@landq/worker';
import { stepsTo } from './steps';
import { hasVerify, onPipe, pipeTimer, verified, type VerifiedRepository } from './verified';

/** Reads the target, and records its head if that is new. */
export async function noticeHead(repository: VerifiedRepository): Promise<void> {
  const { db, queue, remote } = repository;
  for (let recorded = false; !recorded;) {
    const [before, { openLanding, lastLanding }] = await Promise.all([
      stovepipes.get(db, queue),
      queues.get(db, queue),
    ]);
    const sighting = await readRemote(repository);
    if (sighting.tip === before.head) return;

    await fetchTip(repository, sighting);
    const head = {
      ...(await stepsTo(repository, before, sighting.tip)),
      unseenLanding: openLanding ?? lastLanding + 1,
    };
    recorded = await onPipe(repository, async (pipe) => {
      // What was seen may be older than what another replica has stored since.
      if (pipe.state.lastCommit !== before.lastCommit || pipe.state.green !== before.green) return false;
      await recordHead(pipe, head);
      return true;
    });
    await remote.markTip(sighting.tip);
  }
}

export const noticeMovedHead = defineEffect(
  headMoved,
  ({ queue }, context) => noticeHead(verified(context, queue)),
  {
    collapse: true,
  },
);

export const pollTarget = pipeTimer('polling the target', noticeHead);

/** The config may have changed since the last run, with more slots or another `promote` branch. */
export const resumePipes: Service = async ({ db, repositories }) => {
  for (const repository of repositories.filter(hasVerify)) {
    await db.run('INSERT INTO stovepipes (queue) VALUES (?) ON DUPLICATE KEY UPDATE promoted = NULL', [
      repository.queue,
    ]);
    await onPipe(repository, advance);
  }
  return () => Promise.resolve();
};
