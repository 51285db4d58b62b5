import type { Clone } from '@landq/git';
import { Graph, type Project } from '../graph';
import { changedByLockfile, isLockfile } from '../lockfiles';
import { type AnalyserOptions, everyScope, type Method, redrawsScopes } from '../method';
import { Manifest, packagesNamedBy } from './manifest';
import { type PackageSet, packageSetAt } from './package-set';
import { turboReadsOf } from './turbo';

async function projectsOf(clone: Clone, packages: PackageSet): Promise<Project[]> {
  const { names, manifests } = packages;
  const namedBy = (folder: string): string[] =>
    packagesNamedBy(manifests.get(folder) ?? Manifest.parse({}), folder, names);
  const projects = [];
  for (const [folder, name] of names) {
    const { globs, projects: tasksOf } = await turboReadsOf(clone, packages, folder);
    // Any package can use what the top package depends on, such as shared lint rules.
    projects.push({
      name,
      folder,
      inputs: globs,
      dependsOn: [...namedBy(folder), ...namedBy(''), ...tasksOf],
    });
  }
  return projects;
}

const projectsByPackages = new WeakMap<PackageSet, Project[]>();

async function projectsAt(clone: Clone, packages: PackageSet): Promise<Project[]> {
  const projects = projectsByPackages.get(packages) ?? (await projectsOf(clone, packages));
  projectsByPackages.set(packages, projects);
  return projects;
}

const graphOf = (projects: Project[]): Graph => new Graph(projects, [], () => []);

/** Finds scopes from the packages of an npm, pnpm, Yarn or Bun workspace. Each package is a scope. */
export function byWorkspaces({ clone }: AnalyserOptions): Method {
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
      const [old, present] = [await projectsAt(clone, before), await projectsAt(clone, after)];
      const onTarget = await projectsAt(clone, await packageSetAt(clone, diff.target));
      const graph = graphOf([...onTarget, ...old, ...present]);

      const touched: string[] = [];
      for (const edit of edits) {
        const { path } = edit;
        if (isLockfile(path)) {
          const changed = await changedByLockfile(clone, diff, edit);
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
