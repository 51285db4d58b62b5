import type { Clone } from '@landq/git';
import { type Edit, editsBetween } from '../edits';
import { type AnalyserOptions, type Diff, everyScope, type Method, redrawsScopes } from '../method';
import { TargetCheckout } from '../target-checkout';
import { GraphCache } from './graph-cache';
import { definesGraph } from './graph-files';
import { ImportScanner } from './imports';

/** Finds scopes from the Nx project graph of the target. Each project is a scope. */
export function byNx(options: AnalyserOptions): Method {
  const checkout = new TargetCheckout(options, ['node_modules']);
  const imports = new ImportScanner(options.clone);
  const graphs = new GraphCache(options.clone, checkout, imports);

  return {
    dependsOnTarget: true,
    async affected(diff, edits) {
      // The diff may be on top of changes that have not landed yet, and those may have changed the graph too.
      const notLanded = diff.from === diff.target ? [] : await editsNotOnTarget(options.clone, diff);
      const manifest = [...edits, ...notLanded].find(({ path }) => definesGraph(path));
      if (manifest) return redrawsScopes(`${manifest.path} defines the project graph`);

      const graph = await graphs.at(diff.target);
      if (graph.doubt) return everyScope(graph.doubt);
      const touched: string[] = [];
      for (const { path } of edits) {
        const owner = graph.ownerOf(path);
        if (!owner) return everyScope(`${path} is in no project`);
        touched.push(owner, ...graph.readersOf(path));
      }

      const gained = (await imports.changesIn(edits, graph)).added.filter((edge) => !graph.has(edge));
      const pending = (await imports.changesIn(notLanded, graph)).added;
      const affected = graph.withDependents(touched, [...gained, ...pending]);
      const plugin = graph.pluginProjects.find((project) => affected.includes(project));
      if (plugin) return redrawsScopes(`the Nx plugin ${plugin} defines the project graph`);

      // A newly imported project is a scope too, so that this change conflicts with a change to that project.
      return { scopes: [...affected, ...gained.map(({ dependency }) => dependency)] };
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
