import { type Reason, shortSha } from '@landq/contracts';
import { commitsTouching } from '@landq/git';
import { type ForgeContext, observeTarget } from '@landq/queue';
import { postNotice } from './comment';
import { block, link, mentions } from './markdown';
import type { PullEntry, Summary } from './summary';
import { buildSentences } from './text';

const AGAIN = 'comment `/land` again';

const NEXT_STEPS: Partial<Record<Reason['kind'], string>> = {
  'build-failed': `Push a fix, then ${AGAIN}.`,
  'build-timeout': `Find what hangs or is slow and push a fix, then ${AGAIN}.`,
  conflict: `Merge the target into this branch or rebase it, resolve the conflicts and push, then ${AGAIN}.`,
  stale: `If it should land as it stands now, ${AGAIN}.`,
  internal: `This is not the change's fault. Tell whoever runs landq, then ${AGAIN}.`,
};

/** The forges and landq all put a pull request's number in the subject of the commit that lands it. */
const PULL_IN_SUBJECT = /^Merge (?:pull request )?(#\d+)|\((#\d+)\)(?: from \S+ into \S+)?$/;

/** Names what has changed the conflicting files on the target since this commit branched off. */
async function rivalsOf(queueContext: ForgeContext, sha: string, paths: string[]): Promise<string[]> {
  const { tip } = await observeTarget(queueContext);
  if ((await queueContext.remote.fetch([{ sha }, { sha: tip }])).size > 0) return [];
  const names = (await commitsTouching(queueContext.clone, sha, tip, paths)).map((commit) => {
    const [, merged, squashed] = PULL_IN_SUBJECT.exec(commit.message.split('\n')[0] ?? '') ?? [];
    return merged ?? squashed ?? shortSha(commit.sha);
  });
  return [...new Set(names)];
}

async function causeOf(queueContext: ForgeContext, summary: Summary): Promise<string[]> {
  const { paths = [] } = summary.request.reason ?? {};
  const rivals = paths.length > 0 ? await rivalsOf(queueContext, summary.sha, paths) : [];
  return rivals.length > 0
    ? [`It conflicts with ${rivals.join(', ')} in:`, block(paths.join('\n'))]
    : [block(summary.message), ...buildSentences(summary)];
}

/** Tells the author, and whoever submitted the pull request, why it did not land and what to do. */
export async function announceRejection(
  queueContext: ForgeContext,
  entry: PullEntry,
  summary: Summary,
): Promise<void> {
  const { request, sha, author, url, keptRef } = summary;
  const { pull, submitter } = entry.link;
  const text = [
    `${mentions([author, submitter])} #${pull} ${link('did not land', url)} at ${shortSha(sha)}.`.trimStart(),
    ...(await causeOf(queueContext, summary)),
    (request.reason && NEXT_STEPS[request.reason.kind]) ?? `Put that right, then ${AGAIN}.`,
    ...(keptRef
      ? [
          'To check out what was built:',
          `\`\`\`sh\ngit fetch origin ${keptRef} && git checkout FETCH_HEAD\n\`\`\``,
        ]
      : []),
  ];
  // The time is part of the topic, since a request's number is given out again after a restore from a backup.
  const topic = `rejected ${entry.request.n} ${entry.request.createdAt}`;
  await postNotice(await queueContext.forge(), queueContext.queue, pull, topic, text.join('\n\n'));
}
