import { type AttributeFiles, attributeFilesFor, withAttributeFiles } from './attributes';
import type { Clone } from './clone';
import { gitFailure } from './run';

export type Merged = { tree: string } | { conflicts: string[] };

interface Attempt {
  merged: Merged;
  /** The files that both sides edited, as latin1 strings. Attributes affect no others. */
  edited: string[];
}

/**
 * A merge sees none of the host's settings and attributes. Every host therefore gets the same result, and a
 * `.gitattributes` can name no driver or filter that exists.
 */
const NO_HOST_SETTINGS = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_PARAMETERS: undefined,
  GIT_CONFIG_COUNT: undefined,
  GIT_ATTR_NOSYSTEM: '1',
  GIT_ATTR_SOURCE: undefined,
  // At this level, git also names the files that it merges while it combines several merge bases.
  GIT_MERGE_VERBOSITY: '5',
};
const SETTINGS = ['-c', 'core.attributesFile=/dev/null', '-c', 'core.ignoreCase=false'];

/** Each message is a count of paths, the paths, a type and a text. */
function autoMergedIn(fields: string[]): string[] {
  const paths: string[] = [];
  for (let at = 0, count; (count = Number(fields[at])) > 0; at += count + 3) {
    if (fields[at + count + 1] === 'Auto-merging') paths.push(...fields.slice(at + 1, at + count + 1));
  }
  return paths;
}

async function attempt(clone: Clone, ours: string, theirs: string, workTree?: string): Promise<Attempt> {
  const args = [...SETTINGS, 'merge-tree', '--write-tree', '--name-only', '--messages', '-z', ours, theirs];
  const env = { ...NO_HOST_SETTINGS, GIT_WORK_TREE: workTree };
  const result = await clone.tryGit(args, { env, cwd: workTree, encoding: 'latin1' });

  // The output is the tree, the paths that conflict, an empty field, and the messages.
  const [tree, ...fields] = result.stdout.split('\0');
  // Git exits with 1 both for a conflict and for a bad commit, but it prints a tree only if it did merge.
  if (!tree || (result.code !== 0 && result.code !== 1)) {
    if (result.stderr.includes('unrelated histories')) return { merged: { conflicts: [] }, edited: [] };
    throw gitFailure(args, result);
  }
  const gap = fields.indexOf('');
  const conflicts = fields.slice(0, gap).map((path) => Buffer.from(path, 'latin1').toString());
  return {
    merged: result.code === 0 ? { tree } : { conflicts },
    edited: autoMergedIn(fields.slice(gap + 1)),
  };
}

/** Merges two commits as if there were no attributes. Unrelated histories are a conflict with no paths. */
export async function mergeAsText(clone: Clone, ours: string, theirs: string): Promise<Merged> {
  return (await attempt(clone, ours, theirs)).merged;
}

/**
 * Merges as `git merge` does in a checkout of `ours`. Most merges need no attributes, so the first attempt
 * has none. It is repeated for as long as it meets files that further attributes could apply to.
 */
export async function merge(clone: Clone, ours: string, theirs: string): Promise<Merged> {
  let known: AttributeFiles = new Map();
  let { merged, edited } = await attempt(clone, ours, theirs);
  for (;;) {
    const needed = new Map([...known, ...(await attributeFilesFor(clone, ours, edited))]);
    if (needed.size === known.size) return merged;
    known = needed;
    ({ merged, edited } = await withAttributeFiles(clone, known, (dir) => attempt(clone, ours, theirs, dir)));
  }
}
