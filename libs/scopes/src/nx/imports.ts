import { randomUUID } from 'node:crypto';
import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import type { Edit } from '../edits';
import type { Edge, Graph } from '../graph';

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|mdx)$/;

// This pattern matches too much on purpose, such as an import inside a comment. A false dependency only costs
// time, while a missed one can break the target.
const IMPORT =
  /\b(?:from|import|require(?:\.resolve)?|loadChildren\s*:)\s*(?:\(\s*)?(?:\/\*[^]{0,200}?\*\/\s*|\/\/.*\n\s*){0,4}(['"`])([^'"`\n]{1,300})(?=\1)/g;

const BLOBS_AT_ONCE = 200;

export interface EdgeChanges {
  added: Edge[];
  removed: Edge[];
}

/**
 * Finds the imports of JavaScript and TypeScript files by reading their text, so a change's code is never
 * run.
 */
export class ImportScanner {
  private readonly byBlob = new LRUCache<string, string[]>({ max: 20_000 });

  constructor(private readonly clone: Clone) {}

  /** Returns the imports of other projects that the edited files gained and lost. */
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
      // Git gives each file's size in bytes, which does not match the decoded text, so a random separator is
      // used instead.
      const separator = randomUUID();
      const listed = await this.clone.git(['cat-file', `--batch=${separator}`], {
        input: `${ids.join('\n')}\n`,
      });
      const texts = listed.split(separator).slice(1);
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
  // The strings are copied, because V8 would otherwise keep the whole file in memory for as long as they are
  // cached.
  return structuredClone([...new Set(Array.from(text.matchAll(IMPORT), (match) => match[2] ?? ''))]);
}

const without = (edges: Edge[], others: Edge[]): Edge[] =>
  edges.filter(({ dependency }) => !others.some((other) => other.dependency === dependency));
