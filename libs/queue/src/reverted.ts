import { type Ending, rejection } from '@landq/contracts';
import { type Clone, findRevert, isUndone, type Recipe } from '@landq/git';

export const continuesReverted = (ref: string, revert: string): Ending =>
  rejection(
    'invalid',
    `${ref} continues work that landed and was then reverted by ${revert}, so only its later commits would land. Merge the target into it, revert that revert there, and submit it again.`,
  );

/** Returns the commit of `target` that has reverted the work that a change continues, if there is one. */
export async function revertBeneath(
  clone: Clone,
  { continues = [] }: Recipe,
  target: string,
): Promise<string | undefined> {
  for (const work of continues) {
    const isOnTarget =
      (await clone.commitNamed(work.arrival)) && (await clone.isAncestor(work.arrival, target));
    const revert = isOnTarget && (await findRevert(clone, work, target));
    if (revert) return revert;
  }
  return undefined;
}

/** Returns the paths of the work that a change continues, if the batches in `target..head` revert it. */
export async function pathsRevertedAhead(
  clone: Clone,
  { continues = [] }: Recipe,
  target: string,
  head: string,
): Promise<string[] | undefined> {
  for (const work of head === target ? [] : continues) {
    const undoneAt = (commit: string): Promise<boolean> => isUndone(clone, work.base, work.head, commit);
    if ((await undoneAt(head)) && !(await undoneAt(target))) return clone.changedPaths(work.base, work.head);
  }
  return undefined;
}
