import type { Clone } from './clone';
import { type Ident, standIn } from './commit';
import { mergeAsText } from './merge';

export interface Commit {
  sha: string;
  parents: string[];
  author: Ident;
  message: string;
  /** The block of trailers at the end of the message, exactly as it was written. */
  trailers: string;
}

const FIELDS = ['%H', '%P', '%an', '%ae', '%ad', '%B', '%(trailers)'];

async function listCommits(clone: Clone, flags: string[], revisions: string[]): Promise<Commit[]> {
  const format = [
    '--no-commit-header',
    '--date=raw',
    '--encoding=UTF-8',
    `--format=${FIELDS.join('%x00')}%x00`,
  ];
  const listed = await clone.git(['rev-list', ...format, ...flags, '--stdin'], {
    input: `${revisions.join('\n')}\n`,
  });
  const values = listed.split('\0');
  const commits: Commit[] = [];
  for (let at = 0; at + FIELDS.length <= values.length; at += FIELDS.length) {
    const [sha = '', parents = '', name = '', email = '', date = '', message = '', trailers = ''] =
      values.slice(at, at + FIELDS.length);
    const author = { name, email, date };
    commits.push({ sha: sha.trim(), parents: parents.split(' ').filter(Boolean), author, message, trailers });
  }
  return commits;
}

/** Returns the commits that are reachable from `heads` and not from `excluded`, parents first. */
export function commitsBetween(clone: Clone, excluded: string[], heads: string[]): Promise<Commit[]> {
  return listCommits(clone, ['--topo-order', '--reverse'], [...heads, ...excluded.map((sha) => `^${sha}`)]);
}

/**
 * Returns the newest `limit` first-parent commits of `head` that are not reachable from `excluded`, oldest
 * first.
 */
export function firstParentsBetween(
  clone: Clone,
  excluded: string,
  head: string,
  limit: number,
): Promise<Commit[]> {
  return listCommits(clone, ['--first-parent', '--reverse', `--max-count=${limit}`], [head, `^${excluded}`]);
}

/** Returns what `commitsBetween` would return for each head alone, but calls git only once. */
export async function commitsOfEach(
  clone: Clone,
  excluded: string,
  heads: string[],
): Promise<Map<string, Commit[]>> {
  const newestFirst = (await commitsBetween(clone, [excluded], heads)).reverse();
  function reachedFrom(head: string): Commit[] {
    const reached = new Set([head]);
    const own: Commit[] = [];
    for (const commit of newestFirst) {
      if (!reached.has(commit.sha)) continue;
      own.push(commit);
      for (const parent of commit.parents) reached.add(parent);
    }
    return own.reverse();
  }
  return new Map(heads.map((head) => [head, reachedFrom(head)]));
}

export function readCommits(clone: Clone, shas: string[]): Promise<Commit[]> {
  return listCommits(clone, ['--no-walk=unsorted'], shas);
}

/** Whether `base..head` changed something, and none of that change remains in `tip`. */
export async function isUndone(clone: Clone, base: string, head: string, tip: string): Promise<boolean> {
  if ((await clone.treeOf(base)) === (await clone.treeOf(head))) return false;
  // This reverts `base..head` on top of `tip`. If that alters nothing, the change was already gone. A union
  // merge would keep the lines that the revert removes, so attributes are left out.
  const undone = await mergeAsText(
    clone,
    await standIn(clone, tip, [head]),
    await standIn(clone, base, [head]),
  );
  return 'tree' in undone && undone.tree === (await clone.treeOf(tip));
}

/**
 * Whether the change that `sha` brought to the target has since been reverted. `sha` must be an ancestor of
 * `tip`.
 */
export async function wasReverted(clone: Clone, sha: string, tip: string): Promise<boolean> {
  const firstParentLog = await clone.git(['rev-list', '--first-parent', '--parents', tip, `^${sha}`]);
  const descendants = new Set((await clone.git(['rev-list', '--ancestry-path', tip, `^${sha}`])).split('\n'));
  const lines = firstParentLog.split('\n').map((line) => line.split(' '));
  // The oldest first-parent commit that descends from `sha` is either the merge that brought it in or its
  // direct child. `before` is that commit's first parent.
  const before = lines.findLast(([commit]) => commit && descendants.has(commit))?.[1] ?? sha;
  const base = before === sha ? await clone.commitNamed(`${sha}^`) : await clone.mergeBase(sha, [before]);
  return base !== undefined && isUndone(clone, base, sha, tip);
}
