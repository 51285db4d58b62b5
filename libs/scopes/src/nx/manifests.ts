import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import type { Edit } from '../edits';
import type { Edge, Graph } from '../graph';
import { changedByLockfile, isLockfile } from '../lockfiles';
import type { Diff } from '../method';
import { type Manifest, rangesOf, readManifest } from '../packages/manifest';
import { packageSetAt } from '../packages/package-set';
import { definesGraph } from './graph-files';

/** Nx takes a project's name, settings and entry points from these keys of its package.json. */
const GRAPH_KEYS = ['name', 'nx', 'main', 'exports', 'imports', 'workspaces'];

async function sidesOf(
  clone: Clone,
  { path, before, after }: Edit,
): Promise<[Manifest, Manifest] | undefined> {
  if (posix.basename(path) !== 'package.json' || !before || !after) return undefined;
  return [await readManifest(clone, path, before), await readManifest(clone, path, after)];
}

const differingKeys = ([before, after]: [Manifest, Manifest]): string[] =>
  Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );

/** Whether an edit may change the graph in more ways than by a package's list of dependencies. */
export async function redrawsGraph(clone: Clone, edit: Edit): Promise<boolean> {
  const sides = await sidesOf(clone, edit);
  return sides ? differingKeys(sides).some((key) => GRAPH_KEYS.includes(key)) : definesGraph(edit.path);
}

/** The dependencies on other projects that the edited manifests have. */
export async function edgesInManifests(clone: Clone, edits: Edit[], graph: Graph): Promise<Edge[]> {
  const edges = [];
  for (const edit of edits) {
    const [, after] = (await sidesOf(clone, edit)) ?? [];
    const specifiers = Object.entries(after ? rangesOf(after) : {}).flatMap(([name, range]) => [
      name,
      range.replace(/^(file|link|portal|workspace|npm):/, '').replace(/(.)@.*/, '$1'),
    ]);
    edges.push(...graph.edgesOf(edit.path, specifiers));
  }
  return edges;
}

/** What a diff does to the installed packages. */
export interface PackageChanges {
  /** The folders of the workspace's packages whose own dependencies changed. */
  folders: string[];
  /** The changed dependencies of the top package, which any project may import. */
  shared: string[];
}

/** Reads the edits to the lockfile and the top package.json. It returns a reason if they may affect every project. */
export async function packageChangesIn(
  clone: Clone,
  diff: Diff,
  edits: Edit[],
): Promise<PackageChanges | string> {
  const changes: PackageChanges = { folders: [], shared: [] };
  const lockfiles = edits.filter(({ path }) => isLockfile(path));
  const top = edits.find(({ path }) => path === 'package.json');
  const sides = top && (await sidesOf(clone, top));
  if (sides && (lockfiles.length === 0 || differingKeys(sides).some((key) => key !== 'dependencies')))
    return 'package.json changed in more than its locked dependencies';

  for (const edit of lockfiles) {
    for (const [folder, names] of await changedByLockfile(clone, diff, edit)) {
      if (folder === '') changes.shared.push(...names);
      else changes.folders.push(folder);
    }
  }
  if (changes.shared.length === 0) return changes;
  // A tool such as the compiler affects projects that never import it.
  const { manifests } = await packageSetAt(clone, diff.to);
  const tool = changes.shared.find((name) => !manifests.get('')?.dependencies[name]);
  return tool ? `${tool} changed, which is not among the top package's "dependencies"` : changes;
}
