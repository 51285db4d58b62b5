import { type FinalStatus, isFinal, shortSha } from '@landq/contracts';
import type { Status } from '@landq/forges';
import { block, link } from './markdown';
import type { Summary } from './summary';

const HEADLINES: Record<FinalStatus, string> = {
  landed: 'Landed',
  rejected: 'Rejected',
  cancelled: 'Cancelled',
  error: 'Stopped by a fault of landq',
};

function afterEnding({ request, resubmits }: Summary): string {
  if (resubmits === 'this-head') return 'It is submitted again by itself.';
  if (resubmits) return 'The next push is submitted by itself.';
  return request.status === 'rejected'
    ? 'The comment on its rejection says what to do.'
    : 'Comment `/land` to submit it again.';
}

export function buildSentences({ build }: Summary): string[] {
  if (!build) return [];
  const { id, url, targetSha, beneath } = build;
  const named = beneath.length > 5 ? [`${beneath.length - 5} others`, ...beneath.slice(-5)] : beneath;
  return [`${link(`Build ${id}`, url)} is on top of ${[shortSha(targetSha), ...named].join(', ')}.`];
}

function paragraphsOf(summary: Summary, expectedAt: number | null): string[] {
  const { status, reason, landedSha, expectedIsGuess } = summary.request;
  if (status === 'landed') return [`It is on the target as ${landedSha}.`];
  // A rejection's own comment has the rest of the message.
  if (reason) return [block(summary.message.split('\n')[0] ?? ''), afterEnding(summary)];

  const time = expectedAt && new Date(expectedAt).toISOString().slice(0, 16).replace('T', ' ');
  const expected = `It is expected to land at about ${time} UTC${expectedIsGuess ? ', at a guess' : ''}.`;
  const order = summary.resubmits
    ? ['A new push takes its place by itself. Comment `/land cancel` to stop that.']
    : [];
  return [block(summary.message), ...buildSentences(summary), ...(time ? [expected] : []), ...order];
}

/** The status comment, which is edited as the request goes on. */
export function commentText(summary: Summary, expectedAt: number | null): string {
  const { request, sha, url } = summary;
  const headline = link(isFinal(request.status) ? HEADLINES[request.status] : 'In the queue', url);
  return [`**${headline}**, at ${sha}.`, ...paragraphsOf(summary, expectedAt)].join('\n\n');
}

const STATES = { landed: 'success', rejected: 'failure', cancelled: 'error', error: 'error' } as const;

/** It changes less often than the comment, since GitHub keeps every status and limits how many are made. */
export function statusOf({ request: { status }, message, url }: Summary): Status {
  if (isFinal(status))
    return { state: STATES[status], description: `${HEADLINES[status]}: ${message.split('\n')[0]}`, url };
  return { state: 'pending', description: status === 'accepted' ? message : 'In the line.', url };
}
