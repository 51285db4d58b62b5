import type { QueueConfig } from '@landq/config';
import { requestId } from '@landq/contracts';
import { withoutClosingKeywords, withoutSkipCi } from '@landq/forges';
import { combinedTrailers, type Commit, type Ident, type Recipe, squashMessage } from '@landq/git';
import { someRunner } from '@landq/runs';
import type { PinnedChange, RequestRow } from '@landq/storage';

type Pull = NonNullable<PinnedChange['pull']>;

const quotedTitle = ({ title }: Pull): string => withoutClosingKeywords(title.replace(/\s+/g, ' ').trim());

/** A template's hints are in HTML comments, which the forge does not show either. */
const shownText = (markdown: string): string =>
  markdown
    .replace(/<!--[^]*?-->/g, '')
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();

const numberSuffix = ({ number }: Pull): string => ` (#${number})`;

/** Whether a message has the subject that landq gives a squashed pull request. */
export const isSquashMessageOf = (pull: Pull, message: string): boolean =>
  message.split('\n', 1).some((subject) => subject.endsWith(numberSuffix(pull)));

/** Writes a squash message as the forges do. Its subject always ends in the pull request's number. */
function squashedPull({ forge }: QueueConfig, pull: Pull, commits: [Commit, ...Commit[]]): string {
  const numbered = (subject: string): string => subject + numberSuffix(pull);
  if (forge && forge.squashMessage !== 'commits') {
    const parts = [numbered(quotedTitle(pull)), shownText(pull.description ?? ''), combinedTrailers(commits)];
    return parts.filter(Boolean).join('\n\n');
  }
  const titled: Commit = { ...commits[0], message: quotedTitle(pull), trailers: '' };
  return squashMessage(commits.length > 1 ? [titled, ...commits] : commits).replace(/^.*/, numbered);
}

/** The committer of all that a request lands. Its date is the request's, so that every host makes the same commits. */
export const committerOf = (config: QueueConfig, { createdAt }: Pick<RequestRow, 'createdAt'>): Ident => ({
  ...config.committer,
  date: `${Math.floor(createdAt / 1000)} +0000`,
});

/** Records everything that decides a change's commits, including the time, so that every host makes the same ones. */
export function recipeFor(
  config: QueueConfig,
  { queue, n, strategy, createdAt }: RequestRow,
  { ref, sha, pull }: PinnedChange,
  own: Commit[],
  absorbed: string[],
): Recipe {
  const committer = committerOf(config, { createdAt });
  const plain = own.filter(({ parents }) => parents.length < 2);
  const [first, ...others] = plain.length > 0 ? plain : own;
  if (!first) throw new Error(`${ref} has no commits of its own`);

  const common = { sha, strategy, absorbed, committer };
  const usesBranches = someRunner(config.build, 'usesBranches');
  const forCi = (message: string): string => (usesBranches ? withoutSkipCi(message) : message);
  if (strategy === 'merge') {
    const [name, subject] = pull
      ? [`#${pull.number}`, quotedTitle(pull)]
      : [ref, first.message.split('\n')[0]];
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
    message: forCi(pull ? squashedPull(config, pull, [first, ...others]) : squashMessage([first, ...others])),
    replay: strategy === 'rebase' ? replay : undefined,
  };
}
