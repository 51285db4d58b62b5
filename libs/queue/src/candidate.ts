import { batchId, type Ending } from '@landq/contracts';
import { onBehalfOf } from '@landq/faults';
import { applyChange, type Recipe } from '@landq/git';
import { findRecipes, getRequest } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { bringsBackPurged, purgedIn } from './purges';
import { continuesReverted, pathsRevertedAhead, revertBeneath } from './reverted';
import { vanished } from './stale';

export type Candidate =
  /** `commits` has each batch's last commit; `head` is the last of them, or the target where there is none. */
  | { kind: 'made'; commits: string[]; head: string }
  | { kind: 'conflict'; batch: number; paths: string[] }
  /** A commit that it needs has left the remote, or what it was written on has left the target. */
  | { kind: 'change-gone'; batch: number; ending: Ending }
  | { kind: 'target-gone' };

/** They are read each time. A cache by number would go wrong after a restore, when numbers are given out again. */
async function recipesOf(queueContext: QueueContext, numbers: readonly number[]): Promise<Recipe[][]> {
  const found = await findRecipes(queueContext.db, queueContext.queue, numbers);
  return numbers.map((n) => {
    const recipes = found.get(n);
    if (!recipes) throw new Error(`${batchId(queueContext.queue, n)} is not stored`);
    return recipes;
  });
}

async function refused(
  { db, queue }: QueueContext,
  batch: number,
  { sha }: Recipe,
  endingOf: (ref: string) => Ending,
): Promise<Candidate> {
  const { changes } = await getRequest(db, queue, batch);
  const ref = changes.find((pinned) => pinned.sha === sha)?.ref ?? sha;
  return { kind: 'change-gone', batch, ending: endingOf(ref) };
}

/** Puts batches, in order, on a commit of the target. Any host makes the same commits from the same arguments. */
export async function makeCandidate(
  queueContext: QueueContext,
  targetSha: string,
  numbers: readonly number[],
): Promise<Candidate> {
  const { queue, clone, remote, signer } = queueContext;
  const recipes = await recipesOf(queueContext, numbers);
  const shas = recipes.flat().map(({ sha }) => sha);
  const gone = await remote.fetch([targetSha, ...shas].map((sha) => ({ sha })));
  if (gone.has(targetSha)) return { kind: 'target-gone' };
  const purgedOf = await purgedIn(
    queueContext,
    targetSha,
    shas.filter((sha) => !gone.has(sha)),
  );

  const commits: string[] = [];
  let head = targetSha;
  for (const [index, batch] of numbers.entries()) {
    for (const recipe of recipes[index] ?? []) {
      const { sha } = recipe;
      if (gone.has(sha)) return refused(queueContext, batch, recipe, (ref) => vanished({ ref, sha }));
      const purged = purgedOf.get(sha);
      if (purged) return refused(queueContext, batch, recipe, (ref) => bringsBackPurged(ref, purged));
      const revert = await revertBeneath(clone, recipe, targetSha);
      if (revert) return refused(queueContext, batch, recipe, (ref) => continuesReverted(ref, revert));
      // A revert that is ahead in the line may yet fail, so it is a conflict, which the planner waits on.
      const paths = await pathsRevertedAhead(clone, recipe, targetSha, head);
      if (paths) return { kind: 'conflict', batch, paths };

      const applied = await onBehalfOf(batchId(queue, batch), () => applyChange(clone, head, recipe, signer));
      if ('conflicts' in applied) return { kind: 'conflict', batch, paths: applied.conflicts };
      head = applied.commit;
    }
    commits.push(head);
  }
  return { kind: 'made', commits, head };
}
