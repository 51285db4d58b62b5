import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Graph, type Project } from '../graph';
import { changedByLockfile, isLockfile } from '../lockfiles';
import { type AnalyserOptions, everyScope, type Method, redrawsScopes } from '../method';
import { Manifest, nameInSelector, packagesNamedBy, rangesOf } from './manifest';
import { type PackageSet, packageSetAt } from './package-set';
import { turboReadsOf } from './turbo';
import { UseFinder } from './uses';

interface Package extends Project {
  folder: string;
  /** The installed packages that it imports without listing them. */
  unlisted: string[];
}

async function projectsOf(clone: Clone, finder: UseFinder, packages: PackageSet): Promise<Package[]> {
  const { names, manifests, overrides } = packages;
  const rangesIn = (folder: string): Record<string, string> =>
    rangesOf(manifests.get(folder) ?? Manifest.parse({}));
  const linked = overrides
    .filter(([, range]) => /^(workspace|link|portal|file):/.test(range))
    .map(([selector, range]): [string, string] => [nameInSelector(selector), range]);
  // Any package can use what the top package depends on, such as shared lint rules, or what an override links to.
  const shared = packagesNamedBy([...Object.entries(rangesIn('')), ...linked], '', names);

  const uses = await finder.usesIn(packages);
  const projects = [];
  for (const [folder, name] of names) {
    const { globs, projects: tasksOf } = await turboReadsOf(clone, packages, folder);
    const { packages: imported = [], installed = [] } = uses.get(name) ?? {};
    const ranges = rangesIn(folder);
    projects.push({
      name,
      folder,
      inputs: globs,
      dependsOn: [
        ...packagesNamedBy(Object.entries(ranges), folder, names),
        ...shared,
        ...imported,
        ...tasksOf,
      ],
      unlisted: installed.filter((its) => !(its in ranges)),
    });
  }
  return projects;
}

const graphOf = (projects: Project[]): Graph => new Graph(projects, [], () => []);

/** Finds scopes from the packages of an npm, pnpm, Yarn or Bun workspace. Each package is a scope. */
export function byWorkspaces({ clone }: AnalyserOptions): Method {
  const finder = new UseFinder(clone);
  const byTree = new LRUCache<string, Package[]>({ max: 64 });
  // Trees are read in turn, so that each scan can start from the last.
  const inTurn = pLimit(1);
  const projectsAt = async (packages: PackageSet): Promise<Package[]> =>
    byTree.get(packages.tree) ??
    inTurn(async () => {
      const projects = byTree.get(packages.tree) ?? (await projectsOf(clone, finder, packages));
      byTree.set(packages.tree, projects);
      return projects;
    });

  return {
    dependsOnTarget: true,

    async list({ to }) {
      const names = [...(await packageSetAt(clone, to)).names.values()];
      return new Set(names).size === names.length ? names : undefined;
    },

    async affected(diff, edits) {
      const [before, after] = [await packageSetAt(clone, diff.from), await packageSetAt(clone, diff.to)];
      const names = [...after.names.values()];
      if (JSON.stringify([...before.names]) !== JSON.stringify([...after.names]))
        return redrawsScopes('it adds, removes, moves or renames a package');
      if (names.length === 0) return everyScope('the repository has no workspace packages');
      const twice = names.find((name, at) => names.indexOf(name) !== at);
      if (twice) return everyScope(`two packages are named ${twice}`);

      // The target may have gained dependents since the change was branched off.
      const [old, present] = [await projectsAt(before), await projectsAt(after)];
      const onTarget = await projectsAt(await packageSetAt(clone, diff.target));
      const all = [...onTarget, ...old, ...present];
      const graph = graphOf(all);

      const touched: string[] = [];
      for (const edit of edits) {
        const { path } = edit;
        if (isLockfile(path)) {
          const changed = await changedByLockfile(clone, diff, edit, all);
          if (changed.has('')) return everyScope(`${path} changes a dependency of the top package`);
          for (const folder of changed.keys()) {
            const name = after.names.get(folder);
            if (!name) return everyScope(`${path} changes ${folder}, which is no workspace package`);
            touched.push(name);
          }
        } else {
          const owner = graph.ownerOf(path);
          if (!owner) return everyScope(`${path} is in no package`);
          touched.push(owner);
        }
        touched.push(...graph.readersOf(path));
      }

      // A new dependency is a scope too, so that this change conflicts with a change to that package.
      const oldGraph = graphOf(old);
      const gained = present.flatMap(({ name, dependsOn }) =>
        dependsOn.filter((dependency) => !oldGraph.has({ project: name, dependency })),
      );
      return { scopes: [...graph.withDependents(touched, []), ...gained] };
    },
  };
}
