import { UserError } from '@landq/faults';
import { tryGit } from '@landq/git';
import { EVERY_SCOPE, isEvery, unionOf } from '@landq/planner';
import type { ScopeSettings } from '@landq/scopes';
import { type Change, withoutForecast } from './change';
import { drawBuild } from './generate';
import { openScopeFinder } from './history-scopes';
import { SeededRandom } from './seeded-random';
import { percentile } from './simulation';

export interface HistoryOptions {
  ref: string;
  /** How many of the latest changes to take. */
  commits: number;
  /** How a queue would find scopes. Without it, they are the leading folders of paths. */
  scopes?: ScopeSettings;
  /** How many leading folders of a path name its scope. With 0, every change affects everything. */
  scopeDepth: number;
  medianBuildSec: number;
  /** The share of the changes that are broken. */
  broken: number;
  seed: number;
}

interface HistoryCommit {
  id: string;
  timeSec: number;
  scopes: string[];
}

const BUILD_SPREAD = 0.2;
/** The share of a build of everything that even the smallest build takes. */
const FIXED_SHARE = 1 / 15;

async function readHistory(repo: string, options: HistoryOptions): Promise<HistoryCommit[]> {
  const { code, stdout, stderr } = await tryGit([
    ...['-C', repo, 'log', '--first-parent', '--diff-merges=first-parent', '--root', '--no-show-signature'],
    ...['--no-renames', '--no-relative', '--name-only', '-z', `--max-count=${options.commits}`],
    // No path starts with a slash, so it marks where a commit begins.
    ...['--format=/%H %ct', '--end-of-options', options.ref, '--'],
  ]);
  if (code !== 0) throw new UserError('bad-repo', `Cannot read the history of ${repo}: ${stderr.trim()}`);

  const commits: HistoryCommit[] = [];
  for (const field of stdout.split('\0')) {
    const [, id, time] = /^\/(\w+) (\d+)$/.exec(field) ?? [];
    if (id) commits.push({ id, timeSec: Number(time), scopes: [] });
    else if (field) commits.at(-1)?.scopes.push(scopeOf(field.replace(/^\n/, ''), options.scopeDepth));
  }
  return commits;
}

/** A file in the top folder, such as a lockfile, may affect every scope. */
const scopeOf = (path: string, depth: number): string =>
  path.split('/').slice(0, -1).slice(0, depth).join('/') || EVERY_SCOPE;

/**
 * Makes a trace whose arrivals and scopes come from a repository's first-parent history. Git records no builds, so
 * their failures are drawn at random, and their lengths grow with the number of scopes.
 */
export async function traceFromGit(repo: string, options: HistoryOptions): Promise<Change[]> {
  const commits = await readHistory(repo, options);
  const [newest] = commits;
  if (!newest) throw new UserError('bad-repo', `${options.ref} names no commits in ${repo}`);
  const finder = options.scopes && (await openScopeFinder(repo, newest.id, options.scopes));
  try {
    for (const commit of commits) {
      const scopes = finder ? await finder.scopesOf(commit.id) : commit.scopes;
      commit.scopes = scopes.length === 0 ? [EVERY_SCOPE] : unionOf(scopes);
    }
  } finally {
    await finder?.close();
  }

  commits.reverse().sort((a, b) => a.timeSec - b.timeSec);
  const named = new Set(commits.flatMap(({ scopes }) => (isEvery(scopes) ? [] : scopes)));
  const sizeOf = (scopes: string[]): number =>
    isEvery(scopes) ? 1 : FIXED_SHARE + ((1 - FIXED_SHARE) * scopes.length) / named.size;
  const medianSize = percentile(
    commits.map(({ scopes }) => sizeOf(scopes)),
    0.5,
  );

  const random = new SeededRandom(options.seed);
  const firstSec = commits[0]?.timeSec ?? 0;
  return commits.map(({ id, timeSec, scopes }) => {
    const medianBuildSec = (options.medianBuildSec * sizeOf(scopes)) / medianSize;
    const build = drawBuild(random, scopes, { ...options, medianBuildSec, spread: BUILD_SPREAD });
    return withoutForecast({ id, atSec: timeSec - firstSec, scopes, ...build });
  });
}
