import type { QueueConfig } from '@landq/config';
import { requestId } from '@landq/contracts';
import { type Commit, type Recipe, squashMessage } from '@landq/git';
import type { PinnedChange, RequestRow } from '@landq/storage';

/** Fixes all that decides a change's commits, the time included, so that every host makes the same ones. */
export function recipeFor(
  config: QueueConfig,
  { queue, n, strategy, createdAt }: RequestRow,
  { ref, sha }: PinnedChange,
  own: Commit[],
  absorbed: string[],
): Recipe {
  const committer = { ...config.committer, date: `${Math.floor(createdAt / 1000)} +0000` };
  const plain = own.filter(({ parents }) => parents.length < 2);
  const [first, ...others] = plain.length > 0 ? plain : own;
  if (!first) throw new Error(`${ref} has no commits of its own`);

  const common = { sha, strategy, absorbed, committer };
  if (strategy === 'merge') {
    const subject = first.message.split('\n')[0];
    return { ...common, author: committer, message: `Merge ${ref} (${requestId(queue, n)})\n\n${subject}` };
  }
  const replay = { commits: plain.map((commit) => commit.sha), hasMerges: plain.length < own.length };
  return {
    ...common,
    author: first.author,
    message: squashMessage([first, ...others]),
    replay: strategy === 'rebase' ? replay : undefined,
  };
}
