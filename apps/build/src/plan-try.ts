import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { makeTryCandidate, observeRewrite, reachOf, settleTry, type TryCandidate } from '@landq/queue';
import { addJobs, awaitsJobs, closeBuild } from '@landq/runs';
import { type BuildRow, type LockedQueue, updateTry, withQueueLock } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** Gives the build of try `n` its jobs, which follow from what its candidate affects. The planner then finds them slots. */
export async function planTry(queueContext: QueueContext, build: BuildRow, n: number): Promise<void> {
  const { db, queue, config } = queueContext;
  const { targetSha: target } = build;
  const candidate = await makeTryCandidate(queueContext, target, n);
  if (candidate.kind === 'target-gone') await observeRewrite(queueContext, target);
  const diff = { target, from: target, to: candidate.kind === 'made' ? candidate.head : target };
  const reach = await reachOf(queueContext, config.build, diff);

  await withQueueLock(db, queue, async (locked) => {
    if (!(await awaitsJobs(locked, build))) return;
    if (candidate.kind === 'made') await addJobs(locked, build, config.build, reach);
    else await endWithout(locked, build, n, candidate);
    await publish(locked.tx, replan, { queue, cause: ['build-signal', build.n, 'planned'] });
  });
}

async function endWithout(
  locked: LockedQueue,
  build: BuildRow,
  n: number,
  candidate: Exclude<TryCandidate, { kind: 'made' }>,
): Promise<void> {
  switch (candidate.kind) {
    case 'conflict':
      return settleTry(
        locked,
        n,
        await closeBuild(locked, build, { status: 'conflict', conflict: candidate }),
      );
    case 'unusable':
      return settleTry(locked, n, await closeBuild(locked, build, { status: 'lost', detail: candidate.why }));
    case 'target-gone':
      await closeBuild(locked, build, { status: 'lost', detail: 'the target was rewritten' });
      return updateTry(locked.tx, { queue: locked.queue, n }, { build: null });
  }
}
