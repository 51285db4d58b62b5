import { type Ending, rejection } from '@landq/contracts';
import { type Commit, commitsBetween, commitsOfEach } from '@landq/git';
import { findPurgedCommits, hasPurgedCommits, listLatestMoves, type QueueRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** How many earlier tips are tried, if the remote has already deleted the latest ones. */
const MAX_EARLIER_TIPS = 100;

export const bringsBackPurged = (ref: string, commit: string): Ending =>
  rejection(
    'invalid',
    `${ref} would bring back ${commit}, which a force push removed from the target. Rebase only your own commits onto the target, and submit it again.`,
  );

/**
 * Returns commits that the target had at `before` and lacks at `tip`. They include the oldest such commits, so
 * a change that has any purged commit has one of these.
 */
export async function findPurged(
  queueContext: QueueContext,
  before: QueueRow,
  tip: string,
): Promise<string[]> {
  const { db, queue, clone, remote } = queueContext;
  const purged: string[] = [];
  for (const { sha } of await listLatestMoves(db, queue, before.version, MAX_EARLIER_TIPS)) {
    if ((await remote.fetch([{ sha }])).size > 0) {
      purged.push(sha);
      continue;
    }
    const removed = await commitsBetween(clone, [tip], [sha]);
    const shas = new Set(removed.map((commit) => commit.sha));
    const isOldest = ({ parents }: Commit): boolean => !parents.some((parent) => shas.has(parent));
    const kept = removed.filter((commit) => commit.sha === sha || isOldest(commit));
    return [...purged, ...kept.map((commit) => commit.sha)];
  }
  return purged;
}

/** Maps each of `heads` that would bring a purged commit back to `target` to the oldest such commit. */
export async function purgedIn(
  { db, queue, clone }: QueueContext,
  target: string,
  heads: string[],
): Promise<Map<string, string | undefined>> {
  if (heads.length === 0 || !(await hasPurgedCommits(db, queue))) return new Map();
  const added = [...(await commitsOfEach(clone, target, heads))];
  const shas = new Set(added.flatMap(([, commits]) => commits.map(({ sha }) => sha)));
  const purged = await findPurgedCommits(db, queue, [...shas]);
  return new Map(added.map(([head, commits]) => [head, commits.find(({ sha }) => purged.has(sha))?.sha]));
}
