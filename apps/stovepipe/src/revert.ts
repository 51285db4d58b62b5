import { commitId, LIMITS, revertDue } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { writeCommit } from '@landq/git';
import { submit } from '@landq/queue';
import {
  type CommitRow,
  type DecidedCommit,
  getDecidedCommit,
  getRequest,
  getStovepipe,
  hasEnded,
  listCommitsWithRevertBranch,
  updateCommit,
} from '@landq/storage';
import { culpritOf, STOVEPIPE, type VerifiedRepository } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { stovepipeTimer, verified } from './verified';

const branchOf = ({ queue, n }: CommitRow): string => `landq/${queue}/revert-${n}`;

/** A culprit is left alone if it has been fixed or rewritten away. So is stovepipe's own revert, to avoid a loop. */
async function isWorthReverting({ db, queue }: VerifiedRepository, culprit: CommitRow): Promise<boolean> {
  const { floor, since } = await getStovepipe(db, queue);
  const { submittedBy } = await culpritOf(db, culprit);
  return culprit.n > floor && culprit.n > since && submittedBy !== STOVEPIPE;
}

/** Writes the revert on top of the culprit. The queue then applies and tests it like any other change. */
async function writeRevert(
  { clone, remote, config }: VerifiedRepository,
  culprit: DecidedCommit,
): Promise<string> {
  const { sha, parent, subject, decidedAt } = culprit;
  if (parent === null) throw new Error(`the culprit ${sha} has no known parent`);
  if ((await remote.fetch([{ sha }])).size > 0)
    throw new TransientFault('the commit to revert has left the remote');
  const ident = { ...config.committer, date: `${Math.floor(decidedAt / 1000)} +0000` };
  const message = `Revert "${subject}"\n\nThis reverts ${parent}..${sha}, the first to fail validation.`;
  return writeCommit(clone, {
    tree: await clone.treeOf(parent),
    parents: [sha],
    message,
    author: ident,
    committer: ident,
  });
}

export const submitRevert = defineEffect(revertDue, async ({ queue, commit: n }, context) => {
  const { db } = context;
  const repository = verified(context, queue);
  const culprit = await getDecidedCommit(db, queue, n);
  if (culprit.revert !== null || !(await isWorthReverting(repository, culprit))) return;

  const sha = await writeRevert(repository, culprit);
  // Stored first, so that the branch is cleaned up whatever happens next.
  await updateCommit(db, culprit, { revertOnRemote: true });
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
  await updateCommit(db, culprit, {
    revert: (await submit(repository, urgent, STOVEPIPE, { purpose: 'revert' })).request.n,
  });
});

export const removeRevertBranches = stovepipeTimer('removing revert branches', async (repository) => {
  const { db, queue, remote } = repository;
  for (const culprit of await listCommitsWithRevertBranch(db, queue)) {
    const needed =
      culprit.revert === null
        ? await isWorthReverting(repository, culprit)
        : !hasEnded(await getRequest(db, queue, culprit.revert));
    if (needed) continue;
    await remote.deleteRefs([`refs/heads/${branchOf(culprit)}`]);
    await updateCommit(db, culprit, { revertOnRemote: false });
  }
});
