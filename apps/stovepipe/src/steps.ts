import { type Commit, firstParentsBetween, readCommits } from '@landq/git';
import { type LandingRow, landings } from '@landq/storage';
import type { NewHead, Step, StovepipeRow } from '@landq/stovepipe';
import type { Repository } from '@landq/worker';

/** A push of more commits than this is validated in full, like a rewrite, and not searched. */
const MAX_COMMITS = 10_000;
const MAX_TEXT = 500;

/** A request's inner commits are left out: it landed whole, and they may never have worked alone. */
function stepsOf(commits: Commit[], pushes: LandingRow[], from: string | null, behind: boolean): Step[] {
  const position = new Map(commits.map(({ sha }, index) => [sha, index]));
  const requestAt = new Map<string, number>();
  const inner = new Set<Commit>();
  for (const { oldTip, newTip, commits: ends, batches } of pushes) {
    if (!position.has(String(newTip))) continue;
    for (const [index, end] of (ends ?? []).entries()) {
      const start = String(ends?.[index - 1] ?? oldTip);
      if (end === start || !position.has(end)) continue;
      requestAt.set(end, Number(batches[index]));
      for (const commit of commits.slice((position.get(start) ?? -1) + 1, position.get(end)))
        inner.add(commit);
    }
  }

  return commits
    .filter((commit) => !inner.has(commit))
    .map(({ sha, message, author }, index, kept) => ({
      sha,
      parent: kept[index - 1]?.sha ?? from,
      subject: String(message.split('\n')[0]).slice(0, MAX_TEXT),
      author: `${author.name} <${author.email}>`.slice(0, MAX_TEXT),
      request: requestAt.get(sha) ?? null,
      behind,
    }));
}

/** What lies between the head as last seen and `tip`, which is in the clone. */
export async function stepsTo(
  { db, queue, clone, remote }: Repository,
  { head, green, unseenLanding }: StovepipeRow,
  tip: string,
): Promise<Omit<NewHead, 'unseenLanding'>> {
  const gone = await remote.fetch([head, green].flatMap((sha) => (sha ? [{ sha }] : [])));
  const isBeneath = async (low: string | null, high: string | null): Promise<boolean> =>
    low !== null && high !== null && !gone.has(low) && !gone.has(high) && clone.isAncestor(low, high);

  const chain = (await isBeneath(head, tip))
    ? await firstParentsBetween(clone, String(head), tip, MAX_COMMITS + 1)
    : [];
  const rewritten = chain.length === 0 || chain.length > MAX_COMMITS;
  const pushes = await landings.select(
    db,
    'WHERE queue = ? AND n >= ? AND new_tip IS NOT NULL ORDER BY n DESC LIMIT ?',
    [queue, unseenLanding, MAX_COMMITS],
  );
  const commits = rewritten ? await readCommits(clone, [tip]) : chain;
  return {
    rewritten,
    steps: stepsOf(commits, pushes.reverse(), rewritten ? null : head, await isBeneath(tip, green)),
  };
}
