import type { Clone } from './clone';
import type { Ident } from './commit';

export interface Commit {
  sha: string;
  parents: string[];
  author: Ident;
  committer: Ident;
  message: string;
  /** The block of trailers at the end of the message, exactly as it was written. */
  trailers: string;
}

const FIELDS = ['%H', '%P', '%an', '%ae', '%ad', '%cn', '%ce', '%cd', '%B', '%(trailers)'];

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
    const field = (name: string): string => values[at + FIELDS.indexOf(name)] ?? '';
    commits.push({
      sha: field('%H').trim(),
      parents: field('%P').split(' ').filter(Boolean),
      author: { name: field('%an'), email: field('%ae'), date: field('%ad') },
      committer: { name: field('%cn'), email: field('%ce'), date: field('%cd') },
      message: field('%B'),
      trailers: field('%(trailers)'),
    });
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

/** The paths at which these commits add or change a pointer to an LFS object. A rename needs no new object. */
export async function newLfsPointers(clone: Clone, commits: string[]): Promise<string[]> {
  const show = ['log', '--no-walk', '--stdin', '--format=', '--name-only', '-z', '--text', '--no-textconv'];
  const pointers = [
    '--find-renames',
    '--diff-merges=combined',
    '--diff-filter=AMR',
    '-G^oid sha256:[0-9a-f]{64}$',
  ];
  const listed = await clone.git([...show, ...pointers], { input: `${commits.join('\n')}\n` });
  return [...new Set(listed.split('\0').flatMap((path) => path.replace(/^\n/, '') || []))];
}

/** The newest commits of `tip`, since `sha` branched off, that changed any of `paths`. */
export async function commitsTouching(
  clone: Clone,
  sha: string,
  tip: string,
  paths: string[],
): Promise<Commit[]> {
  const revisions = [
    tip,
    `^${sha}`,
    '--',
    ...paths.filter((path) => !path.includes('\n')).map((path) => `:(literal)${path}`),
  ];
  return listCommits(clone, ['--first-parent', '--max-count=20'], revisions);
}
