import { LIMITS, revertDue, UserError } from '@landq/contracts';
import { revert } from '@landq/intake';
import { type DecidedCommit, findLatestRevert, getDecidedCommit, getStovepipe } from '@landq/storage';
import { culpritOf, STOVEPIPE, type VerifiedContext } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { verified } from './verified';

/**
 * A culprit is left alone if it has been fixed or rewritten away, or if a revert was submitted after its verdict. So is
 * stovepipe's own revert, to avoid a loop.
 */
async function isWorthReverting({ db, queue }: VerifiedContext, culprit: DecidedCommit): Promise<boolean> {
  const earlier = await findLatestRevert(db, queue, culprit.sha);
  if (earlier && earlier.createdAt >= culprit.decidedAt) return false;
  const { floor, since } = await getStovepipe(db, queue);
  const { submittedBy } = await culpritOf(db, culprit);
  return culprit.n > floor && culprit.n > since && submittedBy !== STOVEPIPE;
}

export const submitRevert = defineEffect(revertDue, async ({ queue, commit: n }, context) => {
  const queueContext = verified(context, queue);
  const culprit = await getDecidedCommit(context.db, queue, n);
  if (!(await isWorthReverting(queueContext, culprit))) return;

  await revert(queueContext, culprit, {
    actor: STOVEPIPE,
    reason: 'It is the first commit to fail validation.',
    priority: LIMITS.priority,
    metadata: { revertOf: culprit.sha },
    purpose: 'revert',
  }).catch((error: unknown) => {
    // It has been reverted already, or has left the target.
    if (!(error instanceof UserError && error.code === 'wrong-state')) throw error;
    context.log.info({ culprit: culprit.sha, why: error.message }, 'a culprit was not reverted');
  });
});
