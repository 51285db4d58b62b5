import { buildPlanned } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import {
  buildsOf,
  type Candidate,
  endBuildWithoutRun,
  endRequest,
  makeCandidate,
  observeTarget,
} from '@landq/queue';
import { noVerdict, runnerFor, type RunWorker, settleUnpushedBranch } from '@landq/runs';
import { type BuildRow, findBuild, getTry, updateBuild, withQueueLock } from '@landq/storage';
import { defineEffect, type QueueContext } from '@landq/worker';
import { jobOf, subjectOf } from './job';
import { earlierPass } from './reuse';
import { makeTryCandidate } from './try-candidate';

/** Makes a planned build's candidate, and hands it to the queue's runner. */
export const startPlannedBuild = defineEffect(buildPlanned, async ({ queue, build: n }, context) => {
  const queueContext = context.contextOf(queue);
  const owner = buildsOf(queueContext);
  const build = await findBuild(context.db, queue, n);
  if (build?.status === 'stopping') return settleUnpushedBranch(owner, build);
  if (build?.status !== 'queued') return;

  if (build.tryN !== null) return startTry(queueContext, build, build.tryN, context);

  const candidate = await makeCandidate(queueContext, build.targetSha, build.batches);
  if (candidate.kind !== 'made') return endWithoutCandidate(queueContext, build, candidate);

  const subject = await subjectOf(queueContext, build, candidate);
  const earlier = await earlierPass(queueContext, build, subject);
  if (earlier) {
    const detail = `the same tree passed in build ${earlier.n}`;
    return endBuildWithoutRun(queueContext, build, {
      ...subject,
      status: 'passed',
      detail,
      url: earlier.url,
    });
  }

  await runnerFor(owner.ci).start(owner, jobOf(queueContext, build, subject), context);
});

async function startTry(
  queueContext: QueueContext,
  build: BuildRow,
  n: number,
  worker: RunWorker,
): Promise<void> {
  const { db, queue, clone, settings } = queueContext;
  const { targetSha: baseSha } = build;
  const candidate = await makeTryCandidate(queueContext, baseSha, await getTry(db, queue, n));
  if (candidate.kind === 'target-gone') return endWithoutCandidate(queueContext, build, candidate);
  if (candidate.kind === 'unusable') return endBuildWithoutRun(queueContext, build, noVerdict(candidate.why));
  if (candidate.kind === 'conflict')
    return endWithoutCandidate(queueContext, build, { ...candidate, batch: 0 });

  const { head: headSha, scopes: covers } = candidate;
  await updateBuild(db, build, { covers });
  const subject = {
    settings,
    headSha,
    baseSha,
    tree: await clone.treeOf(headSha),
    baseTree: await clone.treeOf(baseSha),
  };
  const owner = buildsOf(queueContext);
  await runnerFor(owner.ci).start(owner, jobOf(queueContext, { ...build, covers }, subject), worker);
}

async function endWithoutCandidate(
  queueContext: QueueContext,
  build: BuildRow,
  candidate: Exclude<Candidate, { kind: 'made' }>,
): Promise<void> {
  const { db, queue, settings } = queueContext;
  if (candidate.kind === 'conflict') {
    const conflict = { batch: candidate.batch, paths: candidate.paths };
    return endBuildWithoutRun(queueContext, build, { status: 'conflict', settings, conflict });
  }

  // Reading the target comes first, since it may show that a change whose branch is gone has landed.
  const { tip } = await observeTarget(queueContext);
  if (candidate.kind === 'change-gone') {
    await withQueueLock(db, queue, (locked) =>
      endRequest(locked, candidate.batch, candidate.ending, ['conclude', 'build']),
    );
  } else if (tip === build.targetSha) {
    throw new TransientFault('the remote lists a tip that it does not hand out');
  }
  await endBuildWithoutRun(queueContext, build, {
    status: 'lost',
    detail: 'a commit that it needs has left the remote or the target',
  });
}
