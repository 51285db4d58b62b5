import { type Commit, firstParentsBetween, readCommits } from '@landq/git';
import { commitsOfBatch } from '@landq/queue';
import { listPushedLandings, type NewCommit, type PushedLanding, type StovepipeRow } from '@landq/storage';
import type { NewHead } from '@landq/stovepipe';
import type { QueueContext } from '@landq/worker';

/** A push of more commits than this is validated in full, like a rewrite, and not searched. */
const MAX_COMMITS = 10_000;
const MAX_TEXT = 500;

/** Only a request's last commit is a step, since the request landed whole and its other commits may never have worked. */
function stepsOf(
  commits: Commit[],
  pushes: PushedLanding[],
  from: string | null,
  behind: boolean,
): NewCommit[] {
  const position = new Map(commits.map(({ sha }, index) => [sha, index]));
  const requestAt = new Map<string, number>();
  const inner = new Set<Commit>();
  for (const landing of pushes.filter(({ newTip }) => position.has(newTip))) {
    for (const batch of landing.batches) {
      const { before, after } = commitsOfBatch(landing, batch);
      if (after === before || !position.has(after)) continue;
      requestAt.set(after, batch);
      for (const commit of commits.slice((position.get(before) ?? -1) + 1, position.get(after)))
        inner.add(commit);
    }
  }

  return commits
    .filter((commit) => !inner.has(commit))
    .map(({ sha, message, author }, index, kept) => ({
      sha,
      parent: kept[index - 1]?.sha ?? from,
      subject: (message.split('\n')[0] ?? '').slice(0, MAX_TEXT),
      author: `${author.name} <${author.email}>`.slice(0, MAX_TEXT),
      request: requestAt.get(sha) ?? null,
      behind,
    }));
}

/** The steps from the head as last seen to `tip`, which must be in the clone. */
export async function stepsTo(
  { db, queue, clone, remote }: QueueContext,
  { head, green, unseenLanding }: StovepipeRow,
  tip: string,
): Promise<Omit<NewHead, 'unseenLanding'>> {
  const gone = await remote.fetch([head, green].flatMap((sha) => (sha ? [{ sha }] : [])));
  const isBeneath = async (low: string | null, high: string | null): Promise<boolean> =>
    low !== null && high !== null && !gone.has(low) && !gone.has(high) && clone.isAncestor(low, high);

  const chain =
    head !== null && (await isBeneath(head, tip))
      ? await firstParentsBetween(clone, head, tip, MAX_COMMITS + 1)
      : [];
  const rewritten = chain.length === 0 || chain.length > MAX_COMMITS;
  const pushes = await listPushedLandings(db, queue, unseenLanding, MAX_COMMITS);
  const commits = rewritten ? await readCommits(clone, [tip]) : chain;
  return {
    rewritten,
    steps: stepsOf(commits, pushes, rewritten ? null : head, await isBeneath(tip, green)),
  };
}
