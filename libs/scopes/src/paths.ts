import { UserError } from '@landq/faults';
import picomatch from 'picomatch';
import { everyScope, problemWithName, type Method } from './method';

/** Finds scopes by matching the changed paths against each scope's globs. */
export function byPaths(settings: Record<string, string[]>): Method {
  const scopes = Object.entries(settings).map(([name, globs]) => {
    const problem =
      problemWithName(name) ?? (globs.some(isEmpty) ? `${name} has an empty pattern` : undefined);
    if (problem) throw new UserError('bad-scopes', `In scopes.paths, ${problem}.`);
    return { name, matches: matcherFor(globs) };
  });

  return {
    dependsOnTarget: false,
    list: async () => Object.keys(settings),
    async affected(_diff, edits) {
      const names = new Set<string>();
      for (const { path } of edits) {
        const matching = scopes.filter(({ matches }) => matches(path));
        if (matching.length === 0) return everyScope(`${path} is in no scope`);
        for (const { name } of matching) names.add(name);
      }
      return { scopes: [...names] };
    },
  };
}

const isEmpty = (glob: string): boolean => glob === '' || glob === '!';

/**
 * A glob that starts with `!` excludes paths. It is handled here, because picomatch would take it to include
 * every other path.
 */
export function matcherFor(globs: string[]): (path: string) => boolean {
  const isExclusion = (glob: string): boolean => glob.startsWith('!') && !glob.startsWith('!(');
  const ignore = globs.filter(isExclusion).map((glob) => glob.slice(1));
  const included = globs.filter((glob) => !isExclusion(glob));
  const matches = picomatch(included, { dot: true, ignore });
  return (path) => matches(path);
}
