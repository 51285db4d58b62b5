import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import { editsBetween } from '../edits';
import type { Workshop } from '../workshop';
import type { Graph } from './graph';
import { definesGraph, mayFeedPlugins } from './graph-files';
import type { Imports } from './imports';
import { installPackages } from './packages';
import { readGraph } from './read-graph';

/** The graph of each target. Nx takes seconds, so it is asked only when the graph can have changed. */
export class Graphs {
  private readonly byTarget = new LRUCache<string, Promise<Graph>>({ max: 16 });
  private latest?: { target: string; graph: Graph };

  constructor(
    private readonly clone: Clone,
    private readonly workshop: Workshop,
    private readonly imports: Imports,
  ) {}

  at(target: string): Promise<Graph> {
    let graph = this.byTarget.get(target);
    if (!graph) {
      graph = this.load(target);
      this.byTarget.set(target, graph);
      graph.catch(() => this.byTarget.delete(target));
    }
    return graph;
  }

  private async load(target: string): Promise<Graph> {
    const graph =
      (await this.carriedOverTo(target).catch(() => undefined)) ??
      (await this.workshop.at(target, async (checkout) => {
        await installPackages(checkout, this.workshop);
        return readGraph(checkout, this.workshop);
      }));
    this.latest = { target, graph };
    return graph;
  }

  /** The latest graph, if nothing between its commit and this one bears on it. */
  private async carriedOverTo(target: string): Promise<Graph | undefined> {
    if (!this.latest || this.latest.graph.hasUnknownPlugins) return undefined;
    const { graph, target: known } = this.latest;
    const edits = await editsBetween(this.clone, known, target);
    if (edits.some(({ path }) => definesGraph(path) || mayFeedPlugins(path))) return undefined;

    const { added, removed } = await this.imports.changesIn(edits, graph);
    return removed.length === 0 && added.every((edge) => graph.has(edge)) ? graph : undefined;
  }
}
