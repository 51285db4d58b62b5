import { createHash } from 'node:crypto';
import type { Clone, Merged } from './clone';
import { type Ident, type Signer, standIn, writeCommit } from './commit';
import { readCommits } from './history';

/** All that decides the commits that one change becomes. */
export interface Recipe {
  sha: string;
  strategy: 'squash' | 'rebase' | 'merge';
  /** Commits beneath it that land by other means, perhaps under other IDs. It is diffed from them. */
  absorbed: string[];
  /** For the one commit that `squash` or `merge` makes. */
  message: string;
  author: Ident;
  committer: Ident;
  /** For `rebase`: its own commits that are not merges, oldest first, and whether it also has merges. */
  replay?: { commits: string[]; hasMerges: boolean };
}

/** `commit` is the commit applied to where the change adds nothing. */
export type Applied = { commit: string } | { conflicts: string[] };

async function mergeOnto(clone: Clone, onto: string, { sha, absorbed }: Recipe): Promise<Merged> {
  return clone.merge(absorbed.length > 0 ? await standIn(clone, onto, [onto, ...absorbed]) : onto, sha);
}

async function replay(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  let tip = onto;
  for (const { sha, parents, author, message } of await readCommits(clone, recipe.replay?.commits ?? [])) {
    // A second root has no parent to be diffed from.
    if (parents.length === 0) return { conflicts: [] };
    const inPlace = parents[0] === tip;
    const picked = inPlace
      ? { tree: await clone.treeOf(sha) }
      : await clone.merge(await standIn(clone, tip, parents), sha);
    if ('conflicts' in picked) return picked;
    if (picked.tree === (await clone.treeOf(tip))) continue;

    const spec = { tree: picked.tree, parents: [tip], message, author, committer: recipe.committer };
    tip = inPlace && !signer ? sha : await writeCommit(clone, spec, signer);
  }
  return { commit: tip };
}

async function applyAfresh(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  const [merged, before] = await Promise.all([mergeOnto(clone, onto, recipe), clone.treeOf(onto)]);
  if ('conflicts' in merged) return merged;
  if (merged.tree === before) return { commit: onto };

  if (recipe.replay) {
    const replayed = await replay(clone, onto, recipe, signer);
    // Replaying drops merges, and with them their conflict resolutions. Where that matters, one commit is made.
    if (!recipe.replay.hasMerges) return replayed;
    if ('commit' in replayed && (await clone.treeOf(replayed.commit)) === merged.tree) return replayed;
  }

  const { message, author, committer } = recipe;
  const parents = recipe.strategy === 'merge' ? [onto, recipe.sha] : [onto];
  return {
    commit: await writeCommit(clone, { tree: merged.tree, parents, message, author, committer }, signer),
  };
}

/** Puts a change on top of a commit. A pure function of its inputs, so any host can make the result again. */
export function applyChange(clone: Clone, onto: string, recipe: Recipe, signer?: Signer): Promise<Applied> {
  const key = createHash('sha1').update(JSON.stringify(recipe)).digest('hex');
  return clone.remember(`apply ${onto} ${key}`, () => applyAfresh(clone, onto, recipe, signer));
}
