import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import type { Edit } from '../edits';
import type { Edge, Graph } from '../graph';
import { textOf } from '../packages/manifest';
import { isSource, specifiersIn } from './specifiers';

export interface EdgeChanges {
  added: Edge[];
  removed: Edge[];
}

/** Finds the imports of source files in git's objects, so a change's code is never run. */
export class ImportScanner {
  private readonly byBlob = new LRUCache<string, string[]>({ max: 100_000 });

  constructor(private readonly clone: Clone) {}

  /** Returns what a file imports after an edit. A symbolic link imports the path that it points at. */
  async importsOf({ path, after: blob, isLink }: Edit): Promise<string[]> {
    if (blob && isLink) return [`./${await textOf(this.clone, blob)}`];
    if (!blob || !isSource(path)) return [];
    const key = blob + posix.extname(path);
    // The strings are copied, because V8 would otherwise keep the whole file in memory for as long as they are cached.
    const found =
      this.byBlob.get(key) ??
      structuredClone([...new Set(specifiersIn(path, await textOf(this.clone, blob)))]);
    this.byBlob.set(key, found);
    return found;
  }

  /** Returns the imports of other projects that the edited files gained and lost. */
  async changesIn(edits: Edit[], graph: Graph): Promise<EdgeChanges> {
    const changes: EdgeChanges = { added: [], removed: [] };
    for (const edit of edits) {
      const { path, before } = edit;
      const old = graph.edgesOf(path, await this.importsOf({ path, after: before }));
      const now = graph.edgesOf(path, await this.importsOf(edit));
      changes.added.push(...without(now, old));
      changes.removed.push(...without(old, now));
    }
    return changes;
  }
}

const without = (edges: Edge[], others: Edge[]): Edge[] =>
  edges.filter(({ dependency }) => !others.some((other) => other.dependency === dependency));
