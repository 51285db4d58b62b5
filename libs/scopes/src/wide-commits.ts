import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { filesAt } from './edits';
import { prefixesOf } from './graph';
import { isLockfile } from './lockfiles';
import { definesGraph } from './nx/graph-files';
import { MANIFEST_PARSERS } from './packages/manifest';
import { folderOwning, packageSetAt } from './packages/package-set';
import { matcherFor } from './paths';

type Settings = 'nx' | 'workspaces' | { paths: Record<string, string[]> };

/** One path of a commit, and whether the commit adds or removes it. */
interface Change {
  path: string;
  comesOrGoes: boolean;
}

const isManifest = (path: string): boolean => posix.basename(path) in MANIFEST_PARSERS;

/** Returns a test of whether a path affects every scope, given the packages or projects that a commit has. */
async function judgeAt(
  clone: Clone,
  settings: Settings,
  commit: string,
): Promise<(change: Change) => boolean> {
  if (typeof settings === 'object') {
    const scopes = Object.values(settings.paths).map(matcherFor);
    return ({ path }) => !scopes.some((matches) => matches(path));
  }
  if (settings === 'workspaces') {
    const packages = await packageSetAt(clone, commit);
    return ({ path, comesOrGoes }) =>
      (comesOrGoes && isManifest(path) && packages.names.has(posix.dirname(path))) ||
      !(isLockfile(path) || folderOwning(packages, path));
  }
  const manifests = await filesAt(clone, commit, [':(glob)**/project.json', ':(glob)**/package.json']);
  const folders = new Set([...manifests.keys()].map((path) => posix.dirname(path)));
  return ({ path, comesOrGoes }) => {
    if (isLockfile(path) || isManifest(path)) return comesOrGoes;
    return definesGraph(path) || !prefixesOf(path).some((folder) => folders.has(folder));
  };
}

/**
 * For each of the latest commits, returns the paths that make it affect every scope. It goes by paths alone, to be
 * quick, so an edit to a lockfile counts as narrow.
 */
export async function wideCommitsIn(
  clone: Clone,
  { scopes, ignore = [] }: { scopes: Settings; ignore?: string[] },
  tip: string,
  count: number,
): Promise<string[][]> {
  // The first commit is left out, since it is no change to anything.
  const commits = await clone.git(['rev-list', '--first-parent', '--min-parents=1', `-${count}`, tip]);
  if (!commits) return [];
  const listed = await clone.git(
    [
      'diff-tree',
      '--stdin',
      '--always',
      '-r',
      '-z',
      '--name-status',
      '--no-renames',
      '--diff-merges=first-parent',
    ],
    { input: `${commits}\n` },
  );
  const history: { sha: string; changes: Change[] }[] = [];
  const fields = listed.split('\0').values();
  for (const field of fields) {
    if (field.length > 1) history.push({ sha: field, changes: [] });
    else if (field)
      history.at(-1)?.changes.push({ path: fields.next().value ?? '', comesOrGoes: /[AD]/.test(field) });
  }

  const isIgnored = matcherFor(ignore);
  let isWide = await judgeAt(clone, scopes, tip);
  const causes: string[][] = [];
  for (const { sha, changes } of history) {
    causes.push(
      changes.filter((change) => !isIgnored(change.path) && isWide(change)).map(({ path }) => path),
    );
    // Older commits had other packages. If those cannot be read, the newer ones stand in.
    if (changes.some(({ path, comesOrGoes }) => comesOrGoes && (isManifest(path) || definesGraph(path))))
      isWide = await judgeAt(clone, scopes, `${sha}^`).catch(() => isWide);
  }
  return causes;
}
