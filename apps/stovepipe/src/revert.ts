import { commitId, LIMITS, revertDue } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { writeCommit } from '@landq/git';
import { submit } from '@landq/queue';
import { requests } from '@landq/storage';
import { type CommitRow, culpritOf, STOVEPIPE, stovepipes, targetCommits } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { pipeTimer, verified, type VerifiedRepository } from './verified';

const branchOf = ({ queue, n }: CommitRow): string => `landq/${queue}/revert-${n}`;

/** Not one that has been fixed or rewritten away meanwhile, nor a revert of ours, which would go round for ever. */
async function isWorthReverting({ db, queue }: VerifiedRepository, culprit: CommitRow): Promise<boolean> {
  const { floor, since } = await stovepipes.get(db, queue);
  const { submittedBy } = await culpritOf(db, culprit);
  return culprit.n > floor && culprit.n > since && submittedBy !== STOVEPIPE;
}

/** Written on the culprit itself. The queue then applies and tests it like any change, and reports a conflict. */
async function writeRevert(
  { clone, remote, config }: VerifiedRepository,
  culprit: CommitRow,
): Promise<string> {
  const { sha, parent, subject, decidedAt } = culprit;
  if ((await remote.fetch([{ sha }])).size > 0)
    throw new TransientFault('the commit to revert has left the remote');
  const ident = { ...config.committer, date: `${Math.floor(Number(decidedAt) / 1000)} +0000` };
  const message = `Revert "${subject}"\n\nThis reverts ${parent}..${sha}, the first to fail validation.`;
  return writeCommit(clone, {
    tree: await clone.treeOf(String(parent)),
    parents: [sha],
    message,
    author: ident,
    committer: ident,
  });
}

export const submitRevert = defineEffect(revertDue, async ({ queue, commit: n }, context) => {
  const { db } = context;
  const repository = verified(context, queue);
  const culprit = await targetCommits.get(db, queue, n);
  if (culprit.revert !== null || !(await isWorthReverting(repository, culprit))) return;

  const sha = await writeRevert(repository, culprit);
  // Stored first, so that the branch is cleaned up whatever happens next.
  await targetCommits.update(db, culprit, { revertOnRemote: true });
  const pushed = await repository.remote.push(`refs/heads/${branchOf(culprit)}`, sha);
  if (pushed.kind !== 'pushed')
    throw new TransientFault(`the remote did not take the branch ${branchOf(culprit)}`);

  const urgent = {
    changes: [branchOf(culprit)],
    strategy: 'squash' as const,
    priority: LIMITS.priority,
    idempotencyKey: `${commitId(queue, n)}/revert`,
    metadata: { revertOf: culprit.sha },
  };
  await targetCommits.update(db, culprit, {
    revert: (await submit(repository, urgent, STOVEPIPE)).request.n,
  });
});

export const removeRevertBranches = pipeTimer('removing revert branches', async (repository) => {
  const { db, queue, remote } = repository;
  for (const culprit of await targetCommits.select(db, 'WHERE queue = ? AND revert_on_remote = TRUE', [
    queue,
  ])) {
    const needed =
      culprit.revert === null
        ? await isWorthReverting(repository, culprit)
        : !(await requests.get(db, queue, culprit.revert)).endedAt;
    if (needed) continue;
    await remote.deleteRefs([`refs/heads/${branchOf(culprit)}`]);
    await targetCommits.update(db, culprit, { revertOnRemote: false });
  }
});
