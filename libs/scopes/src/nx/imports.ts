import { randomUUID } from 'node:crypto';
import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import type { Edit } from '../edits';
import type { Edge, Graph } from './graph';

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|mdx)$/;

// Errs towards too many, as in a comment: a needless conflict costs time, and a missed one breaks the target.
const IMPORT =
  /\b(?:from|import|require(?:\.resolve)?|loadChildren\s*:)\s*(?:\(\s*)?(?:\/\*[^]{0,200}?\*\/\s*|\/\/.*\n\s*){0,4}(['"`])([^'"`\n]{1,300})(?=\1)/g;

const BLOBS_AT_ONCE = 200;

export interface EdgeChanges {
  added: Edge[];
  removed: Edge[];
}

/** Reads the imports of JavaScript and TypeScript files as text: a change's code is never run. */
export class Imports {
  private readonly byBlob = new LRUCache<string, string[]>({ max: 20_000 });

  constructor(private readonly clone: Clone) {}

  /** The imports of other projects that the edited files gained and lost. */
  async changesIn(edits: Edit[], graph: Graph): Promise<EdgeChanges> {
    const sources = edits.filter(({ path }) => SOURCE.test(path));
    const imports = await this.read(sources.flatMap(({ before, after }) => [before, after]));
    const changes: EdgeChanges = { added: [], removed: [] };
    for (const { path, before, after } of sources) {
      const old = graph.edgesOf(path, imports.get(before) ?? []);
      const now = graph.edgesOf(path, imports.get(after) ?? []);
      changes.added.push(...without(now, old));
      changes.removed.push(...without(old, now));
    }
    return changes;
  }

  private async read(blobs: (string | undefined)[]): Promise<Map<string | undefined, string[] | undefined>> {
    const imports = new Map(blobs.filter((id) => id !== undefined).map((id) => [id, this.byBlob.get(id)]));
    const unread = [...imports.keys()].filter((id) => !imports.get(id));
    while (unread.length > 0) {
      const ids = unread.splice(0, BLOBS_AT_ONCE);
      // git's sizes count bytes, which decoding does not keep, so the files are parted by a mark instead.
      const mark = randomUUID();
      const listed = await this.clone.git(['cat-file', `--batch=${mark}`], { input: `${ids.join('\n')}\n` });
      const texts = listed.split(mark).slice(1);
      if (texts.length !== ids.length) throw new Error('the clone lacks a changed file');
      for (const [i, id] of ids.entries()) {
        const found = importsIn(texts[i] ?? '');
        imports.set(id, found);
        this.byBlob.set(id, found);
      }
    }
    return imports;
  }
}

function importsIn(text: string): string[] {
  // Cloned, since a slice would keep the whole text alive in the cache.
  return structuredClone([...new Set(Array.from(text.matchAll(IMPORT), (match) => match[2] ?? ''))]);
}

const without = (edges: Edge[], others: Edge[]): Edge[] =>
  edges.filter(({ dependency }) => !others.some((other) => other.dependency === dependency));
