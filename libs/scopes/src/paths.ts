import { UserError } from '@landq/faults';
import picomatch from 'picomatch';
import { everything, faultInName, type Method } from './method';

export function byPaths(settings: Record<string, string[]>): Method {
  const scopes = Object.entries(settings).map(([name, globs]) => {
    const fault = faultInName(name) ?? (globs.some(isEmpty) ? `${name} has an empty pattern` : undefined);
    if (fault) throw new UserError('bad-scopes', `In scopes.paths, ${fault}.`);
    return { name, holds: matcherFor(globs) };
  });

  return {
    readsTarget: false,
    async affected(_diff, edits) {
      const names = new Set<string>();
      for (const { path } of edits) {
        const holders = scopes.filter(({ holds }) => holds(path));
        if (holders.length === 0) return everything(`${path} is in no scope`);
        for (const { name } of holders) names.add(name);
      }
      return { scopes: [...names] };
    },
  };
}

const isEmpty = (glob: string): boolean => glob === '' || glob === '!';

/** A leading `!` takes paths out. Left to picomatch, it would bring every other path in. */
function matcherFor(globs: string[]): (path: string) => boolean {
  const isExclusion = (glob: string): boolean => glob.startsWith('!') && !glob.startsWith('!(');
  const ignore = globs.filter(isExclusion).map((glob) => glob.slice(1));
  const included = globs.filter((glob) => !isExclusion(glob));
  return picomatch(included, { dot: true, ignore });
}
