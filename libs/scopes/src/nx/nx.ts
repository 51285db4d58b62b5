import type { Clone } from '@landq/git';
import { type Edit, editsBetween } from '../edits';
import type { Edge, Graph } from '../graph';
import { ImportScanner } from '../imports/scanner';
import { isLockfile } from '../lockfiles';
import { type AnalyserOptions, type Diff, everyScope, type Method, redrawsScopes } from '../method';
import { TargetCheckout } from '../target-checkout';
import { GraphCache } from './graph-cache';
import { edgesInManifests, packageChangesIn, redrawsGraph } from './manifests';

/** Finds scopes from the Nx project graph of the target. Each project is a scope. */
export function byNx(options: AnalyserOptions): Method {
  const { clone } = options;
  const checkout = new TargetCheckout(options, ['node_modules']);
  const imports = new ImportScanner(clone);
  const graphs = new GraphCache(clone, checkout, imports);

  const edgesAddedBy = async (edits: Edit[], graph: Graph): Promise<Edge[]> => [
    ...(await imports.changesIn(edits, graph)).added,
    ...(await edgesInManifests(clone, edits, graph)),
  ];

  return {
    dependsOnTarget: true,

    async affected(diff, edits) {
      // The diff may be on top of changes that have not landed yet, and those may have changed the graph too.
      const notLanded = diff.from === diff.target ? [] : await editsNotOnTarget(clone, diff);
      for (const edit of [...edits, ...notLanded])
        if (await redrawsGraph(clone, edit)) return redrawsScopes(`${edit.path} defines the project graph`);
      const packages = await packageChangesIn(clone, diff, edits);
      if (typeof packages === 'string') return everyScope(packages);

      const graph = await graphs.at(diff.target, { withPackages: packages.shared.length > 0 });
      if (graph.doubt) return everyScope(graph.doubt);
      const touched: string[] = [];
      const paths = edits.map(({ path }) => path);
      const ownFiles = paths.filter((path) => !isLockfile(path) && path !== 'package.json');
      for (const path of [...ownFiles, ...packages.folders.map((folder) => `${folder}/package.json`)]) {
        const owner = graph.ownerOf(path);
        if (!owner) return everyScope(`${path} is in no project`);
        touched.push(owner);
      }
      touched.push(...paths.flatMap((path) => graph.readersOf(path)));
      for (const name of packages.shared) {
        const importers = graph.dependentsOf(`npm:${name}`);
        if (importers.length === 0)
          return everyScope(`${name} changed, and no project is known to import it`);
        // A change that has not landed yet may have begun to import it.
        touched.push(...importers, ...notLanded.flatMap(({ path }) => graph.ownerOf(path) ?? []));
      }

      const gained = (await edgesAddedBy(edits, graph)).filter((edge) => !graph.has(edge));
      const affected = graph.withDependents(touched, [...gained, ...(await edgesAddedBy(notLanded, graph))]);

      const plugin = graph.pluginProjects.find((project) => affected.includes(project));
      if (plugin) return redrawsScopes(`the Nx plugin ${plugin} defines the project graph`);
      // A newly imported project is a scope too, so that this change conflicts with a change to that project.
      return { scopes: [...affected, ...gained.map(({ dependency }) => dependency)] };
    },

    // Only the target's graph is known, so a diff that defines another one cannot be listed.
    async list(diff) {
      const edits = await editsNotOnTarget(clone, diff);
      for (const edit of edits) if (await redrawsGraph(clone, edit)) return undefined;
      const graph = await graphs.at(diff.target, { withPackages: false });
      const owners = edits.flatMap(({ path }) => graph.ownerOf(path) ?? []);
      const editsPlugin = graph
        .withDependents(owners, [])
        .some((name) => graph.pluginProjects.includes(name));
      return graph.doubt || editsPlugin ? undefined : graph.projectNames;
    },

    close: () => checkout.close(),
  };
}

async function editsNotOnTarget(clone: Clone, { target, to }: Diff): Promise<Edit[]> {
  if (to === target) return [];
  const isTree = (await clone.treeOf(to)) === to;
  const base = isTree ? undefined : await clone.mergeBase(target, [to]);
  return editsBetween(clone, base ?? target, to);
}
