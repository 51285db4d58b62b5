import { posix } from 'node:path';
import { messageOf, TransientFault } from '@landq/faults';
import { type Finding, ok, warning } from '@landq/forges';
import { wideCommitsIn } from '@landq/scopes';
import type { QueueAccess, Target } from './queue-access';

const RECENT_COMMITS = 200;
const CAUSES_SHOWN = 5;
/** Above this share, most changes have a wide one among the few ahead of them. */
const WARNING_SHARE = 0.25;

/** Names the files behind the most commits. Files of one kind in one folder count together, if there are several. */
function mainCauses(commits: string[][]): string {
  const kindOf = (path: string): string =>
    path.includes('/') ? `${posix.dirname(path)}/*${posix.extname(path)}` : path;
  const kinds = new Map<string, { paths: Set<string>; commits: Set<number> }>();
  for (const [commit, paths] of commits.entries()) {
    for (const path of paths) {
      const kind = kinds.get(kindOf(path)) ?? { paths: new Set(), commits: new Set() };
      kinds.set(kindOf(path), { paths: kind.paths.add(path), commits: kind.commits.add(commit) });
    }
  }
  return [...kinds]
    .sort(([, a], [, b]) => b.commits.size - a.commits.size)
    .slice(0, CAUSES_SHOWN)
    .map(([kind, { paths, commits }]) => `${paths.size > 1 ? kind : [...paths][0]} (${commits.size})`)
    .join(', ');
}

/** Says how many of the target's latest commits affect every scope, and which files cause that. */
export async function checkScopes(
  { config: { scopes, ignore }, clone, remote }: QueueAccess,
  { branch, tip }: Target,
): Promise<Finding[]> {
  if (scopes === 'all') return [];
  if (typeof scopes === 'object' && !scopes.paths)
    return [
      ok('scopes', 'A command finds them, so the share of commits that affect every scope is not measured.'),
    ];
  await remote.fetch([{ sha: tip, ref: `refs/heads/${branch}` }]);
  let commits: string[][];
  try {
    commits = await wideCommitsIn(clone, { scopes, ignore }, tip, RECENT_COMMITS);
  } catch (error) {
    if (error instanceof TransientFault) throw error;
    return [
      warning(
        'scopes',
        `Every change affects every scope: ${messageOf(error)}`,
        `Mend that file on ${branch}.`,
      ),
    ];
  }
  if (commits.length === 0) return [];

  const wide = commits.filter((paths) => paths.length > 0).length;
  const share = wide / commits.length;
  const summary = `${wide} of the last ${commits.length} commits (${Math.round(100 * share)}%) affect every scope`;
  const message = wide > 0 ? `${summary}, through ${mainCauses(commits)}.` : `${summary}.`;
  const fix = 'List the files that no build reads under "ignore", and give the others a scope.';
  return [share > WARNING_SHARE ? warning('scopes', message, fix) : ok('scopes', message)];
}
