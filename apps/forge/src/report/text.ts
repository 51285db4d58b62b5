import { type FinalStatus, isFinal, type RequestView, shortSha } from '@landq/contracts';
import type { Status } from '@landq/forges';
import { COMMENT_MARKER } from '../commands/parse';

const MAX_TEXT = 4_000;

/** What a pull request's comment and status are written from. */
export interface Summary {
  request: RequestView;
  /** This pull request's commit. */
  sha: string;
  /** Its running build, or the one that decided it. */
  build?: { id: number; url: string | null; targetSha: string; beneath: string[] };
  /** Where the candidate that failed can be fetched. */
  keptRef?: string | null;
}

const longestRun = (text: string): number =>
  Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));

/** Text that others wrote goes in a code block, since only there can it make no mention, link or HTML. */
function block(text: string): string {
  const shown = text.slice(0, MAX_TEXT).replace(/[^\P{Cc}\n\t]/gu, '');
  const fence = '`'.repeat(Math.max(3, longestRun(shown) + 1));
  return `${fence}text\n${shown}\n${fence}`;
}

function link(label: string, url: string | null): string {
  return url && /^https?:\/\/[^\s<>\\]+$/.test(url) ? `[${label}](<${url}>)` : label;
}

export const commentMark = (queue: string): string => `${COMMENT_MARKER} ${queue} -->`;

const HEADLINES: Record<FinalStatus, string> = {
  landed: 'Landed',
  rejected: 'Rejected',
  cancelled: 'Cancelled',
  error: 'Stopped by a fault of landq',
};

function buildSentences({ build }: Summary): string[] {
  if (!build) return [];
  const beneath = build.beneath.map((id) => `\`${id}\``);
  const named = beneath.length > 5 ? [`${beneath.length - 5} others`, ...beneath.slice(-5)] : beneath;
  return [
    `${link(`Build ${build.id}`, build.url)} is on top of ${[shortSha(build.targetSha), ...named].join(', ')}.`,
  ];
}

function paragraphsOf(summary: Summary, expectedAt: number | null): string[] {
  const { request, sha, keptRef } = summary;
  const { id, status, waitingOn, reason, landedSha } = request;
  const head = `**${isFinal(status) ? HEADLINES[status] : 'In the queue'}**: \`${id}\`, at ${sha}.`;
  if (status === 'landed') return [head, `It is on the target as ${landedSha}.`];
  if (!reason) {
    const time = expectedAt && new Date(expectedAt).toISOString().slice(0, 16).replace('T', ' ');
    return [
      head,
      block(waitingOn ?? ''),
      ...buildSentences(summary),
      ...(time
        ? [`It is expected to land at about ${time} UTC${request.expectedIsGuess ? ', at a guess' : ''}.`]
        : []),
    ];
  }
  const checkOut = keptRef
    ? [
        'To check out the same candidate:',
        `\`\`\`sh\ngit fetch origin ${keptRef} && git checkout FETCH_HEAD\n\`\`\``,
      ]
    : [];
  return [
    head,
    block(reason.message),
    ...buildSentences(summary),
    ...checkOut,
    'Comment `/land` to submit it again.',
  ];
}

export function commentText(
  queue: string,
  summary: Summary | undefined,
  reply: string | null,
  expectedAt: number | null,
): string {
  const answer = reply ? ['**The last command was not carried out.**', block(reply)] : [];
  return [commentMark(queue), ...(summary ? paragraphsOf(summary, expectedAt) : []), ...answer].join('\n\n');
}

const STATES = { landed: 'success', rejected: 'failure', cancelled: 'error', error: 'error' } as const;

/** It changes less often than the comment, since GitHub keeps every status and limits how many are made. */
export function statusOf({ request: { id, status, reason, waitingOn } }: Summary): Status {
  if (isFinal(status))
    return { state: STATES[status], description: `${id} ${status}: ${reason?.message.split('\n')[0]}` };
  return {
    state: 'pending',
    description: status === 'accepted' ? `${id}: ${waitingOn}` : `${id} is in the line.`,
  };
}
