import { buildPlanned } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { type Candidate, endRequest, makeCandidate, observeTarget, recordResult } from '@landq/queue';
import { type BuildRow, builds, moves, withQueueLock } from '@landq/storage';
import { defineEffect, type Repository } from '@landq/worker';
import { settleUnstarted, startBranchBuild } from './branch-build';
import { startCommandBuild } from './command-build';
import { earlierPass } from './reuse';
import { subjectForCi } from './stand-in';

/** What a build is about to test. */
export type Subject = { [Field in 'settings' | 'headSha' | 'baseSha' | 'tree' | 'baseTree']: string };

export const startPlannedBuild = defineEffect(buildPlanned, async ({ queue, build: n }, context) => {
  const repository = context.repository(queue);
  const build = await builds.find(context.db, queue, n);
  if (build?.status === 'stopping' && build.startedAt === null) return settleUnstarted(repository, build);
  if (build?.status !== 'queued') return;

  const candidate = await makeCandidate(repository, build.targetSha, build.batches);
  if (candidate.kind !== 'made') return endUnmade(repository, build, candidate);

  const subject = await subjectOf(repository, build, candidate);
  const earlier = await earlierPass(repository, build, subject);
  if (earlier) {
    const detail = `the same tree passed in build ${earlier.n}`;
    return recordResult(repository, n, { ...subject, status: 'passed', detail, url: earlier.url });
  }

  const { command } = repository.config.build;
  await (command
    ? startCommandBuild(context, build, subject, command)
    : startBranchBuild(repository, build, await subjectForCi(repository, build, subject)));
});

async function endUnmade(
  repository: Repository,
  build: BuildRow,
  candidate: Exclude<Candidate, { kind: 'made' }>,
): Promise<void> {
  const { db, queue, settings } = repository;
  if (candidate.kind === 'conflict') {
    const conflict = { batch: candidate.batch, paths: candidate.paths };
    return recordResult(repository, build.n, { status: 'conflict', settings, conflict });
  }

  if (candidate.kind === 'change-gone') {
    await withQueueLock(db, queue, (locked) =>
      endRequest(locked, candidate.batch, candidate.ending, ['conclude', 'build']),
    );
  } else if ((await observeTarget(repository)).tip === build.targetSha) {
    throw new TransientFault('the remote lists a tip that it does not hand out');
  }
  await recordResult(repository, build.n, {
    status: 'lost',
    detail: 'a commit that it needs has left the remote',
  });
}

/** A build of the bare tip vouches for no batch, so its base is where the queue last left the target. */
async function baseOfTip({ db, queue, clone }: Repository, tip: string): Promise<string> {
  const [landed] = await moves.select(
    db,
    'WHERE queue = ? AND batch IS NOT NULL ORDER BY version DESC LIMIT 1',
    [queue],
  );
  const known = landed && landed.sha !== tip && (await clone.commitNamed(landed.sha));
  if (known && (await clone.isAncestor(known, tip))) return known;
  return (await clone.commitNamed(`${tip}^`)) ?? tip;
}

async function subjectOf(
  repository: Repository,
  { vouches, targetSha }: BuildRow,
  { commits, head }: Extract<Candidate, { kind: 'made' }>,
): Promise<Subject> {
  const { clone, settings } = repository;
  const baseSha = vouches === 0 ? await baseOfTip(repository, head) : (commits.at(-vouches - 1) ?? targetSha);
  return {
    settings,
    headSha: head,
    baseSha,
    tree: await clone.treeOf(head),
    baseTree: await clone.treeOf(baseSha),
  };
}
