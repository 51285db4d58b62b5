import { createHash } from 'node:crypto';
import type { Clone } from './clone';
import { type Ident, type Signer, standIn, writeCommit } from './commit';
import { readCommits } from './history';
import { merge, type Merged } from './merge';
import type { LandedWork } from './reverts';

/** Everything that determines which commits a change becomes when it is applied. */
export interface Recipe {
  sha: string;
  strategy: 'squash' | 'rebase' | 'merge';
  /**
   * The commits that this change was written on and that land separately, perhaps under other IDs. Their
   * content is left out of its diff.
   */
  absorbed: string[];
  /** The message of the single commit that `squash` or `merge` makes. */
  message: string;
  author: Ident;
  committer: Ident;
  /**
   * For `rebase`, this lists the change's non-merge commits, oldest first, and says whether it has merges
   * too.
   */
  replay?: { commits: string[]; hasMerges: boolean };
  /** The landed work that the change was written on. The change must not land once that is reverted. */
  continues?: LandedWork[];
}

/**
 * The new tip, or the paths that conflict. If the change adds nothing, `commit` is the commit that it was
 * applied to.
 */
export type Applied = { commit: string } | { conflicts: string[] };

async function mergeOnto(clone: Clone, onto: string, { sha, absorbed }: Recipe): Promise<Merged> {
  return merge(clone, absorbed.length > 0 ? await standIn(clone, onto, [onto, ...absorbed]) : onto, sha);
}

/** Cherry-picks the change's commits one by one, and skips those that have become empty. */
async function replay(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  let tip = onto;
  for (const { sha, parents, author, message } of await readCommits(clone, recipe.replay?.commits ?? [])) {
    // A root commit has no parent to be diffed from, so it cannot be cherry-picked.
    if (parents.length === 0) return { conflicts: [] };
    const alreadyOnTip = parents[0] === tip;
    const picked = alreadyOnTip
      ? { tree: await clone.treeOf(sha) }
      : await merge(clone, await standIn(clone, tip, parents), sha);
    if ('conflicts' in picked) return picked;
    if (picked.tree === (await clone.treeOf(tip))) continue;

    const spec = { tree: picked.tree, parents: [tip], message, author, committer: recipe.committer };
    tip = alreadyOnTip && !signer ? sha : await writeCommit(clone, spec, signer);
  }
  return { commit: tip };
}

async function applyUncached(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  const [merged, before] = await Promise.all([mergeOnto(clone, onto, recipe), clone.treeOf(onto)]);
  if ('conflicts' in merged) {
    // Commits can apply one by one where their sum does not, as when the first is on the target already.
    return recipe.replay && !recipe.replay.hasMerges ? replay(clone, onto, recipe, signer) : merged;
  }
  // A merge commit that changes no file still makes its branch an ancestor.
  if (merged.tree === before && (recipe.strategy !== 'merge' || (await clone.isAncestor(recipe.sha, onto))))
    return { commit: onto };

  if (recipe.replay) {
    const replayed = await replay(clone, onto, recipe, signer);
    // Replaying drops merge commits, and their conflict resolutions with them. If that changes the result,
    // the change is made into one commit instead.
    if (!recipe.replay.hasMerges) return replayed;
    if ('commit' in replayed && (await clone.treeOf(replayed.commit)) === merged.tree) return replayed;
  }

  const { message, author, committer } = recipe;
  const parents = recipe.strategy === 'merge' ? [onto, recipe.sha] : [onto];
  return {
    commit: await writeCommit(clone, { tree: merged.tree, parents, message, author, committer }, signer),
  };
}

/**
 * Applies a change on top of a commit. The result depends only on the arguments, so any host can make it
 * again.
 */
export function applyChange(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  const key = createHash('sha1').update(JSON.stringify(recipe)).digest('hex');
  return clone.remember(`apply ${onto} ${key}`, () => applyUncached(clone, onto, recipe, signer));
}
