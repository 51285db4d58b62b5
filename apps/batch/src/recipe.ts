import type { QueueConfig } from '@landq/config';
import { type PullView, requestId } from '@landq/contracts';
import { withoutSkipCi } from '@landq/forges';
import { type Commit, type Recipe, squashMessage } from '@landq/git';
import { runnerFor } from '@landq/runs';
import type { PinnedChange, RequestRow } from '@landq/storage';

/** Writes a squash message as the forges do: it has the number, and the title if there are several commits. */
function squashedPull({ number, title }: PullView, commits: [Commit, ...Commit[]]): string {
  const titled: Commit = { ...commits[0], message: title.replace(/\s+/g, ' '), trailers: '' };
  const message = squashMessage(commits.length > 1 ? [titled, ...commits] : commits);
  return message.replace(/^.*/, (subject) => `${subject} (#${number})`);
}

/** Records everything that decides a change's commits, including the time, so that every host makes the same ones. */
export function recipeFor(
  config: QueueConfig,
  { queue, n, strategy, createdAt }: RequestRow,
  { ref, sha, pull }: PinnedChange,
  own: Commit[],
  absorbed: string[],
): Recipe {
  const committer = { ...config.committer, date: `${Math.floor(createdAt / 1000)} +0000` };
  const plain = own.filter(({ parents }) => parents.length < 2);
  const [first, ...others] = plain.length > 0 ? plain : own;
  if (!first) throw new Error(`${ref} has no commits of its own`);

  const common = { sha, strategy, absorbed, committer };
  const { usesBranches } = runnerFor(config.build);
  const forCi = (message: string): string => (usesBranches ? withoutSkipCi(message) : message);
  if (strategy === 'merge') {
    const [name, subject] = pull ? [`#${pull.number}`, pull.title] : [ref, first.message.split('\n')[0]];
    return {
      ...common,
      author: committer,
      message: forCi(`Merge ${name} (${requestId(queue, n)})\n\n${subject}`),
    };
  }
  const replay = { commits: plain.map((commit) => commit.sha), hasMerges: plain.length < own.length };
  return {
    ...common,
    author: first.author,
    message: forCi(pull ? squashedPull(pull, [first, ...others]) : squashMessage([first, ...others])),
    replay: strategy === 'rebase' ? replay : undefined,
  };
}
