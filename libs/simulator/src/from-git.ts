import { UserError } from '@landq/contracts';
import { tryGit } from '@landq/git';
import { EVERY_SCOPE, unionOf } from '@landq/planner';
import type { Change } from './change';
import { drawBuild } from './generate';
import { SeededRandom } from './seeded-random';

export interface HistoryOptions {
  ref: string;
  /** How many of the latest changes to take. */
  commits: number;
  /** How many leading folders of a path name its scope. With 0, every change affects everything. */
  scopeDepth: number;
  medianBuildSec: number;
  /** The share of the changes that are broken. */
  broken: number;
  seed: number;
}

const BUILD_SPREAD = 0.3;

/**
 * Makes a trace whose arrivals and scopes come from a repository's first-parent history. Git records no
 * builds, so their lengths and failures are drawn at random.
 */
export async function traceFromGit(repo: string, options: HistoryOptions): Promise<Change[]> {
  const { code, stdout, stderr } = await tryGit([
    ...['-C', repo, 'log', '--first-parent', '--diff-merges=first-parent', '--root', '--no-show-signature'],
    ...['--no-renames', '--no-relative', '--name-only', '-z', `--max-count=${options.commits}`],
    // No path starts with a slash, so it marks where a commit begins.
    ...['--format=/%H %ct', '--end-of-options', options.ref, '--'],
  ]);
  if (code !== 0) throw new UserError('bad-repo', `Cannot read the history of ${repo}: ${stderr.trim()}`);

  const commits: { id: string; timeSec: number; scopes: Set<string> }[] = [];
  for (const field of stdout.split('\0')) {
    const [, id, time] = /^\/(\w+) (\d+)$/.exec(field) ?? [];
    if (id) commits.push({ id, timeSec: Number(time), scopes: new Set() });
    else if (field) commits.at(-1)?.scopes.add(scopeOf(field.replace(/^\n/, ''), options.scopeDepth));
  }
  commits.reverse().sort((a, b) => a.timeSec - b.timeSec);
  const [first] = commits;
  if (!first) throw new UserError('bad-repo', `${options.ref} names no commits in ${repo}`);

  const random = new SeededRandom(options.seed);
  return commits.map(({ id, timeSec, scopes: touched }) => {
    const scopes = touched.size === 0 ? [EVERY_SCOPE] : unionOf([...touched]);
    const build = drawBuild(random, scopes, { ...options, spread: BUILD_SPREAD });
    return { id, atSec: timeSec - first.timeSec, scopes, ...build };
  });
}

/** A file in the top folder, such as a lockfile, may affect every scope. */
const scopeOf = (path: string, depth: number): string =>
  path.split('/').slice(0, -1).slice(0, depth).join('/') || EVERY_SCOPE;
