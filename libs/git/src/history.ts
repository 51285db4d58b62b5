import type { Clone } from './clone';
import { type Ident, standIn } from './commit';

export interface Commit {
  sha: string;
  parents: string[];
  author: Ident;
  message: string;
  /** The message's closing block of trailers, as written. */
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

/** The commits that `heads` reach and `excluded` do not, parents first. */
export function commitsBetween(clone: Clone, excluded: string[], heads: string[]): Promise<Commit[]> {
  return listCommits(clone, ['--topo-order', '--reverse'], [...heads, ...excluded.map((sha) => `^${sha}`)]);
}

/** The newest `limit` commits along `head`'s first parents that `excluded` does not reach, oldest first. */
export function firstParentsBetween(
  clone: Clone,
  excluded: string,
  head: string,
  limit: number,
): Promise<Commit[]> {
  return listCommits(clone, ['--first-parent', '--reverse', `--max-count=${limit}`], [head, `^${excluded}`]);
}

/** As `commitsBetween` for each of many heads, from one call of git. */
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

/** Whether `base..head` changed something, and nothing of it is left in `tip`. */
export async function isUndone(clone: Clone, base: string, head: string, tip: string): Promise<boolean> {
  if ((await clone.treeOf(base)) === (await clone.treeOf(head))) return false;
  const undone = await clone.merge(await standIn(clone, tip, [head]), await standIn(clone, base, [head]));
  return 'tree' in undone && undone.tree === (await clone.treeOf(tip));
}

/** Whether what `sha`, an ancestor of `tip`, brought to the target has since been taken out again. */
export async function wasReverted(clone: Clone, sha: string, tip: string): Promise<boolean> {
  const mainLine = await clone.git(['rev-list', '--first-parent', '--parents', tip, `^${sha}`]);
  const descendants = new Set((await clone.git(['rev-list', '--ancestry-path', tip, `^${sha}`])).split('\n'));
  const lines = mainLine.split('\n').map((line) => line.split(' '));
  // The oldest commit of the main line that holds it is the merge that brought it, or else its own child.
  const before = lines.findLast(([commit]) => commit && descendants.has(commit))?.[1] ?? sha;
  const base = before === sha ? await clone.commitNamed(`${sha}^`) : await clone.mergeBase(sha, [before]);
  return base !== undefined && isUndone(clone, base, sha, tip);
}
