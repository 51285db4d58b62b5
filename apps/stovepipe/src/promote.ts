import { bookmarkMoved, shortSha } from '@landq/contracts';
import { getStovepipe, recordPromotion } from '@landq/storage';
import type { VerifiedContext } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { stovepipeTimer, verified } from './verified';

/** Moves the branch to the green commit. Returns null if it is there, or else what it waits for. */
async function fastForward(
  { remote, clone }: VerifiedContext,
  branch: string,
  green: string,
): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const present = (await remote.refs([ref])).get(ref);
  if (present === green) return null;

  const gone = await remote.fetch([{ sha: green }, { sha: present ?? green, ref }]);
  if (gone.size > 0) return `Waiting for a new green commit, since ${shortSha(green)} has left the remote.`;
  if (present && !(await clone.isAncestor(present, green))) {
    return `Waiting for someone to delete or reset ${branch}: ${shortSha(green)} is no fast-forward of it.`;
  }
  const pushed = await remote.push(ref, green, present ?? '');
  if (pushed.kind === 'pushed') return null;
  return `Waiting for the remote to accept the push: ${'message' in pushed ? pushed.message : 'the branch moved'}.`;
}

async function promote(queueContext: VerifiedContext): Promise<void> {
  const { db, queue, config } = queueContext;
  const { green, promoted } = await getStovepipe(db, queue);
  if (!config.verify.promote || green === null || green === promoted) return;

  const note = await fastForward(queueContext, config.verify.promote, green);
  await recordPromotion(db, queue, green, note);
}

export const promoteBookmark = defineEffect(
  bookmarkMoved,
  ({ queue }, context) => promote(verified(context, queue)),
  {
    collapse: true,
  },
);

/** It polls, because no message tells landq when a person has reset a branch that was in the way. */
export const keepPromoting = stovepipeTimer('promoting', promote);
