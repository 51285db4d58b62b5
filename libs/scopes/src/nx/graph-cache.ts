import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import { editsBetween } from '../edits';
import type { Graph } from '../graph';
import type { ImportScanner } from '../imports/scanner';
import type { TargetCheckout } from '../target-checkout';
import { definesGraph, mayAffectPlugins } from './graph-files';
import { installPackages } from './packages';
import { readGraph } from './read-graph';

/**
 * Caches the project graph of each target commit. Nx takes seconds, so it runs only if the graph may have
 * changed.
 */
export class GraphCache {
  private readonly byTarget = new LRUCache<string, Promise<Graph>>({ max: 16 });
  private latest?: { target: string; graph: Graph };

  constructor(
    private readonly clone: Clone,
    private readonly checkout: TargetCheckout,
    private readonly imports: ImportScanner,
  ) {}

  /** Only imports between projects are followed as the target moves. To know those of npm packages, Nx must run again. */
  at(target: string, { withPackages }: { withPackages: boolean }): Promise<Graph> {
    const key = `${target} ${withPackages}`;
    let graph = this.byTarget.get(key);
    if (!graph) {
      graph = this.load(target, withPackages);
      this.byTarget.set(key, graph);
      graph.catch(() => this.byTarget.delete(key));
    }
    return graph;
  }

  private async load(target: string, afresh: boolean): Promise<Graph> {
    const graph =
      (afresh ? undefined : await this.reuseLatestFor(target).catch(() => undefined)) ??
      (await this.checkout.use(target, async (dir) => {
        await installPackages(dir, this.checkout);
        return readGraph(dir, this.checkout);
      }));
    this.latest = { target, graph };
    return graph;
  }

  /** Returns the graph that was loaded last, if no edit between its commit and `target` can have changed it. */
  private async reuseLatestFor(target: string): Promise<Graph | undefined> {
    if (!this.latest || this.latest.graph.hasUnknownPlugins) return undefined;
    const { graph, target: known } = this.latest;
    const edits = await editsBetween(this.clone, known, target);
    if (edits.some(({ path }) => definesGraph(path) || mayAffectPlugins(path))) return undefined;

    const { added, removed } = await this.imports.changesIn(edits, graph);
    return removed.length === 0 && added.every((edge) => graph.has(edge)) ? graph : undefined;
  }
}
