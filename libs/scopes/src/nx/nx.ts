import type { Clone } from '@landq/git';
import { editsBetween, type Edit } from '../edits';
import { everything, type AnalyserOptions, type Diff, type Method } from '../method';
import { Workshop } from '../workshop';
import { definesGraph } from './graph-files';
import { Graphs } from './graphs';
import { Imports } from './imports';

export function byNx(options: AnalyserOptions): Method {
  const workshop = new Workshop(options, ['node_modules', '.nx']);
  const imports = new Imports(options.clone);
  const graphs = new Graphs(options.clone, workshop, imports);

  return {
    readsTarget: true,
    async affected(diff, edits) {
      // What lies beneath the diff but is not on the target yet may have changed the graph too.
      const ahead = diff.from === diff.target ? [] : await aheadOfTarget(options.clone, diff);
      const manifest = [...edits, ...ahead].find(({ path }) => definesGraph(path));
      if (manifest) return everything(`${manifest.path} defines the project graph`);

      const graph = await graphs.at(diff.target);
      const loose = edits.find(({ path }) => !graph.ownerOf(path));
      if (loose) return everything(`${loose.path} is in no project`);

      const touched = edits.flatMap(({ path }) => [graph.ownerOf(path) as string, ...graph.readersOf(path)]);
      const gained = (await imports.changesIn(edits, graph)).added.filter((edge) => !graph.has(edge));
      const pending = (await imports.changesIn(ahead, graph)).added;
      const affected = graph.withDependents(touched, [...gained, ...pending]);
      const plugin = graph.pluginProjects.find((project) => affected.includes(project));
      if (plugin) return everything(`the Nx plugin ${plugin} defines the project graph`);

      return { scopes: [...affected, ...gained.map(({ dependency }) => dependency)] };
    },
    close: () => workshop.close(),
  };
}

async function aheadOfTarget(clone: Clone, { target, to }: Diff): Promise<Edit[]> {
  if (to === target) return [];
  const isTree = (await clone.treeOf(to)) === to;
  const base = isTree ? undefined : await clone.mergeBase(target, [to]);
  return editsBetween(clone, base ?? target, to);
}
