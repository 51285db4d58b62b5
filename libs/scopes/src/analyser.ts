import { messageOf } from '@landq/faults';
import { EVERY_SCOPE, unionOf } from '@landq/planner';
import { LRUCache } from 'lru-cache';
import { byCommand } from './command';
import { editsBetween } from './edits';
import {
  type Affected,
  type AnalyserOptions,
  type Diff,
  everyScope,
  type Method,
  problemWithName,
} from './method';
import { byNx } from './nx/nx';
import { byWorkspaces } from './packages/workspaces';
import { byPaths, matcherFor } from './paths';

export type ScopeSettings =
  'all' | 'nx' | 'workspaces' | { paths: Record<string, string[]> } | { command: string };

export interface Analyser {
  /**
   * Returns the scopes that a diff affects. It never throws: if it cannot tell, it returns every scope and
   * says why.
   */
  affected(diff: Diff): Promise<Affected>;
  /** Returns the names of all the scopes after a diff, or nothing if they cannot be listed. It never throws. */
  list(diff: Diff): Promise<string[] | undefined>;
  close(): Promise<void>;
}

const MAX_WHY_LENGTH = 300;

export function createAnalyser(settings: ScopeSettings, options: AnalyserOptions): Analyser {
  const method = methodFor(settings, options);
  const isIgnored = matcherFor(options.ignore ?? []);
  const results = new LRUCache<string, Promise<Affected>>({ max: 5_000 });

  async function analyse(diff: Diff): Promise<Affected> {
    const { clone } = options;
    if (!method && !options.ignore) {
      const [from, to] = await Promise.all([clone.treeOf(diff.from), clone.treeOf(diff.to)]);
      return { scopes: from === to ? [] : [EVERY_SCOPE] };
    }
    const edits = await editsBetween(clone, diff.from, diff.to);
    if (edits.length === 0) return { scopes: [] };
    const heeded = edits.filter(({ path }) => !isIgnored(path));
    if (heeded.length === 0) return { scopes: [], isIgnored: true };
    return method ? validated(await method.affected(diff, heeded)) : { scopes: [EVERY_SCOPE] };
  }

  return {
    async affected(diff) {
      if (diff.from === diff.to) return { scopes: [] };
      const key = [method?.dependsOnTarget && diff.target, diff.from, diff.to].join(' ');
      let result = results.get(key);
      if (!result) {
        result = analyse(diff);
        results.set(key, result);
        result.catch(() => results.delete(key));
      }
      const { scopes, why, ...flags } = await result.catch((error: unknown) =>
        everyScope(`the scope analysis failed: ${messageOf(error)}`),
      );
      return { scopes: [...scopes], ...(why && { why: asShortLine(why) }), ...flags };
    },
    async list(diff) {
      const names = await method?.list?.(diff).catch(() => undefined);
      return names?.length && !names.some(problemWithName) ? unionOf(names) : undefined;
    },
    close: async () => method?.close?.(),
  };
}

function methodFor(settings: ScopeSettings, options: AnalyserOptions): Method | undefined {
  if (settings === 'all') return undefined;
  if (settings === 'nx') return byNx(options);
  if (settings === 'workspaces') return byWorkspaces(options);
  return 'paths' in settings ? byPaths(settings.paths) : byCommand(settings.command, options);
}

function validated({ scopes, ...rest }: Affected): Affected {
  if (scopes.length === 0) return everyScope('the diff has no scopes');
  const problem = scopes.map(problemWithName).find(Boolean);
  if (problem) throw new Error(problem);
  return { scopes: unionOf(scopes), ...rest };
}

function asShortLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > MAX_WHY_LENGTH ? `${line.slice(0, MAX_WHY_LENGTH - 3)}...` : line;
}
