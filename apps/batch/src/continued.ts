import type { Ending } from '@landq/contracts';
import { type Commit, findRevert, type LandedWork, workEndingIn } from '@landq/git';
import { continuesReverted } from '@landq/queue';
import { findChangesBySha, findRequests, type PinnedChange } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

async function wasSubmittedAs(
  { db, queue }: QueueContext,
  sha: string,
  fullRef: string | null,
): Promise<boolean> {
  if (fullRef === null) return false;
  const numbers = (await findChangesBySha(db, queue, [sha])).map(({ request }) => request);
  const changes = (await findRequests(db, queue, numbers)).flatMap((request) => request.changes);
  return changes.some((change) => change.sha === sha && change.fullRef === fullRef);
}

/**
 * Finds the merged branches that a change adds commits to. Git would leave out their earlier commits even
 * after a revert, so the change is refused if one has been reverted.
 */
export async function mergedWorkBeneath(
  queueContext: QueueContext,
  tip: string,
  change: PinnedChange,
  commits: Commit[],
  stack: string[],
): Promise<{ ending: Ending } | { continues: LandedWork[] }> {
  const { clone } = queueContext;
  const own = new Set([...stack, ...commits.map(({ sha }) => sha)]);
  const forkPoints = new Set(commits.flatMap(({ parents }) => parents).filter((sha) => !own.has(sha)));
  const continues: LandedWork[] = [];

  for (const sha of forkPoints) {
    // A commit from the middle of a stack is not on the target.
    if (stack.length > 0 && !(await clone.isAncestor(sha, tip))) continue;
    const work = await workEndingIn(clone, sha, tip);
    // Any branch may start at one of the target's first parents. Only the branch that put it there continues it.
    if (!work || (work.arrival === sha && !(await wasSubmittedAs(queueContext, sha, change.fullRef))))
      continue;

    const revert = await findRevert(clone, work, tip);
    if (!revert) continues.push(work);
    else if (!(await clone.isAncestor(revert, change.sha)))
      return { ending: continuesReverted(change.ref, revert) };
  }
  return { continues };
}
