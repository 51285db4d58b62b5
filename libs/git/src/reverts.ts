import type { Clone } from './clone';
import { standIn } from './commit';
import { firstParentsBetween } from './history';
import { mergeAsText } from './merge';

/** The diff `base..head`, which reached the target with the commit `arrival`. */
export interface LandedWork {
  base: string;
  head: string;
  arrival: string;
}

const WHOLE_HISTORY = 2 ** 31 - 1;
/** Each commit that says that it reverts something costs up to two merges to rule out. */
const MAX_SUSPECTS = 20;

/** Whether applying the diff `from..to` on `tip` would alter nothing. */
function hasDiff(clone: Clone, tip: string, from: string, to: string): Promise<boolean> {
  return clone.remember(`has ${tip} ${from} ${to}`, async () => {
    // A union merge would keep the lines that a revert removes, so attributes are left out.
    const merged = await mergeAsText(
      clone,
      await standIn(clone, tip, [from]),
      await standIn(clone, to, [from]),
    );
    return 'tree' in merged && merged.tree === (await clone.treeOf(tip));
  });
}

/** Whether `base..head` changed something, and none of that change remains in `tip`. */
export async function isUndone(clone: Clone, base: string, head: string, tip: string): Promise<boolean> {
  return (await clone.treeOf(base)) !== (await clone.treeOf(head)) && hasDiff(clone, tip, head, base);
}

/** Returns the first item that passes `test`, given that the last does and that those that pass come last. */
async function bisect<T>(items: T[], test: (item: T) => Promise<boolean>): Promise<T | undefined> {
  if (items.length <= 1) return items[0];
  const half = Math.ceil(items.length / 2);
  const passes = await test(items[half - 1] as T);
  return bisect(passes ? items.slice(0, half) : items.slice(half), test);
}

/**
 * Finds the work that ends in `head`, an ancestor of `tip`. Its arrival is the merge that brought it in, or
 * `head` itself if that is one of the target's first parents.
 */
export function workEndingIn(clone: Clone, head: string, tip: string): Promise<LandedWork | undefined> {
  return clone.remember(`work ${head} ${tip}`, () => findWork(clone, head, tip));
}

async function findWork(clone: Clone, head: string, tip: string): Promise<LandedWork | undefined> {
  const line = head === tip ? [] : await firstParentsBetween(clone, head, tip, WHOLE_HISTORY);
  if (line.length === 0 || line[0]?.parents[0] === head) {
    const base = /^parent (\w+)$/m.exec(
      (await clone.read('commit', head)).toString().split('\n\n')[0] ?? '',
    )?.[1];
    return base ? { base, head, arrival: head } : undefined;
  }
  const arrival = await bisect(line, ({ sha }) => clone.isAncestor(head, sha));
  const base = arrival?.parents[0] && (await clone.mergeBase(head, [arrival.parents[0]]));
  return base ? { base, head, arrival: arrival.sha } : undefined;
}

/** Returns the commit of the target that undid the work, unless the work is in force at `tip`. */
export function findRevert(clone: Clone, work: LandedWork, tip: string): Promise<string | undefined> {
  return clone.remember(`revert ${JSON.stringify(work)} ${tip}`, () => searchForRevert(clone, work, tip));
}

async function searchForRevert(
  clone: Clone,
  { base, head, arrival }: LandedWork,
  tip: string,
): Promise<string | undefined> {
  if (arrival === tip) return undefined;
  const undoneAt = (sha: string): Promise<boolean> => isUndone(clone, base, head, sha);
  const line = await firstParentsBetween(clone, arrival, tip, WHOLE_HISTORY);

  // Later edits of the same lines make the tip inconclusive. The commits that speak of a revert then decide.
  const suspects = line.filter(({ message }) => /revert/i.test(message)).slice(-MAX_SUSPECTS);
  const witnesses = [...new Set([...suspects, ...line.slice(-1)])];
  for (let witness; (witness = witnesses.pop());) {
    if (await undoneAt(witness.sha)) {
      // `git merge -s ours` records a branch without its content, which is no revert.
      if (await undoneAt(arrival)) return undefined;
      return (await bisect(line.slice(0, line.indexOf(witness) + 1), ({ sha }) => undoneAt(sha)))?.sha;
    }
    if (witnesses.length > 0 && (await hasDiff(clone, witness.sha, base, head))) return undefined;
  }
  return undefined;
}
