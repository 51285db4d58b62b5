import { messageOf } from '@landq/faults';
import { EVERY_SCOPE, unionOf } from '@landq/planner';
import { LRUCache } from 'lru-cache';
import { byCommand } from './command';
import { editsBetween } from './edits';
import {
  everything,
  faultInName,
  type Affected,
  type AnalyserOptions,
  type Diff,
  type Method,
} from './method';
import { byNx } from './nx/nx';
import { byPaths } from './paths';

export type ScopeSettings = 'all' | 'nx' | { paths: Record<string, string[]> } | { command: string };

export interface Analyser {
  /** Never throws: when in doubt the answer is every scope, with the cause in `why`. */
  affected(diff: Diff): Promise<Affected>;
  close(): Promise<void>;
}

const LONGEST_WHY = 300;

export function createAnalyser(settings: ScopeSettings, options: AnalyserOptions): Analyser {
  const method = methodFor(settings, options);
  const answers = new LRUCache<string, Promise<Affected>>({ max: 5_000 });

  async function analyse(diff: Diff): Promise<Affected> {
    const { clone } = options;
    if (!method) {
      const [from, to] = await Promise.all([clone.treeOf(diff.from), clone.treeOf(diff.to)]);
      return { scopes: from === to ? [] : [EVERY_SCOPE] };
    }
    const edits = await editsBetween(clone, diff.from, diff.to);
    return edits.length === 0 ? { scopes: [] } : checked(await method.affected(diff, edits));
  }

  return {
    async affected(diff) {
      if (diff.from === diff.to) return { scopes: [] };
      const key = [method?.readsTarget && diff.target, diff.from, diff.to].join(' ');
      let answer = answers.get(key);
      if (!answer) {
        answer = analyse(diff);
        answers.set(key, answer);
        answer.catch(() => answers.delete(key));
      }
      const { scopes, why } = await answer.catch((error: unknown) =>
        everything(`the scope analysis failed: ${messageOf(error)}`),
      );
      return { scopes: [...scopes], ...(why && { why: asPhrase(why) }) };
    },
    close: async () => method?.close?.(),
  };
}

function methodFor(settings: ScopeSettings, options: AnalyserOptions): Method | undefined {
  if (settings === 'all') return undefined;
  if (settings === 'nx') return byNx(options);
  return 'paths' in settings ? byPaths(settings.paths) : byCommand(settings.command, options);
}

function checked({ scopes, why }: Affected): Affected {
  if (scopes.length === 0) return everything('the diff has no scopes');
  const fault = scopes.map(faultInName).find(Boolean);
  if (fault) throw new Error(fault);
  return { scopes: unionOf(scopes), why };
}

function asPhrase(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > LONGEST_WHY ? `${line.slice(0, LONGEST_WHY - 3)}...` : line;
}
