import { replan } from '@landq/contracts';
import { applyChange } from '@landq/git';
import { publish } from '@landq/platform-publish';
import { type Candidate, observeRewrite, reachOf, settleTry } from '@landq/queue';
import { addJobs, awaitsJobs, closeBuild } from '@landq/runs';
import { type BuildRow, getTry, type LockedQueue, updateTry, withQueueLock } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

export type TryCandidate =
  | { kind: 'made'; head: string }
  | Extract<Candidate, { kind: 'conflict' | 'target-gone' }>
  | { kind: 'unusable'; why: string };

/** Squashes the changes of try `n` onto a commit of the target. */
export async function makeTryCandidate(
  { db, queue, clone, remote, config, signer }: QueueContext,
  target: string,
  n: number,
): Promise<TryCandidate> {
  const { changes, createdAt } = await getTry(db, queue, n);
  const gone = await remote.fetch([{ sha: target }, ...changes.map(({ sha }) => ({ sha }))]);
  const committer = { ...config.committer, date: `${Math.floor(createdAt / 1000)} +0000` };
  if (gone.has(target)) return { kind: 'target-gone' };

  let head = target;
  for (const [index, { ref, sha }] of changes.entries()) {
    if (gone.has(sha) || !(await clone.commitNamed(sha)))
      return { kind: 'unusable', why: `${ref} (${sha}) is not a commit on the remote` };
    const absorbed = changes.slice(0, index).map((change) => change.sha);
    const recipe = { sha, absorbed, author: committer, committer, message: `Try ${n}` };
    const applied = await applyChange(clone, head, { ...recipe, strategy: 'squash' }, signer);
    if ('conflicts' in applied) return { kind: 'conflict', batch: 0, paths: applied.conflicts };
    head = applied.commit;
  }
  return { kind: 'made', head };
}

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
