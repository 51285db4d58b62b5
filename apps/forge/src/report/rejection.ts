import { type Reason, shortSha } from '@landq/contracts';
import type { ForgeContext } from '@landq/queue';
import { postNotice } from './comment';
import { block, link, mentions } from './markdown';
import type { PullEntry, Summary } from './summary';
import { buildSentences } from './text';

const FIXES: Partial<Record<Reason['kind'], string>> = {
  'build-failed': 'Push a fix',
  'build-timeout': 'Find what hangs or is slow and push a fix',
  conflict: 'Merge the target into this branch or rebase it, resolve the conflicts and push',
};

function nextStepOf({ request: { reason }, resubmits }: Summary): string {
  const again = 'comment `/land` again';
  const fix = reason && FIXES[reason.kind];
  if (fix) return resubmits ? `${fix}. The new commit is submitted by itself.` : `${fix}, then ${again}.`;
  if (reason?.kind === 'stale') return `If it should land as it stands now, ${again}.`;
  return reason?.kind === 'internal'
    ? `This is not the change's fault. Tell whoever runs landq, then ${again}.`
    : `Put that right, then ${again}.`;
}

function causeOf(summary: Summary): string[] {
  const { rivals, request, message } = summary;
  return rivals.length > 0
    ? [`It conflicts with ${rivals.join(', ')} in:`, block((request.reason?.paths ?? []).join('\n'))]
    : [block(message), ...buildSentences(summary)];
}

/** Tells the author, and whoever submitted the pull request, why it did not land and what to do. */
export async function announceRejection(
  queueContext: ForgeContext,
  entry: PullEntry,
  summary: Summary,
): Promise<void> {
  const { sha, author, url, keptRef } = summary;
  const { pull, submitter } = entry.link;
  const text = [
    `${mentions([author, submitter])} #${pull} ${link('did not land', url)} at ${shortSha(sha)}.`.trimStart(),
    ...causeOf(summary),
    nextStepOf(summary),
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
