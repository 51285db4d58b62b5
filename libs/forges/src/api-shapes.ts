import type { ForgeConfig } from '@landq/config';
import { OWN_CHECK, shortened } from '@landq/contracts';
import type { Check, Comment, Pull, PullChange, Reviews, Status } from './forge';

// Gitea's API follows GitHub's, so these parts of their replies are read the same way.

type User = { login: string } | null;
type Side = { ref: string; sha: string; repo: { id: number | bigint; pushed_at?: string | null } | null };

export interface RawPull {
  number: number;
  html_url: string;
  title: string;
  body: string | null;
  updated_at: string;
  state: string;
  draft?: boolean;
  merged_at: string | null;
  user: User;
  labels: { name: string }[] | null;
  head: Side;
  base: Side;
}

export const pullOf = (raw: RawPull): Pull => ({
  number: raw.number,
  url: raw.html_url,
  title: raw.title,
  author: raw.user?.login ?? '',
  branch: raw.head.ref,
  // On Gitea, any reader can open a pull request with no branch at all, by a push to refs/for/.
  fork: raw.head.repo?.id !== raw.base.repo?.id || raw.head.ref.startsWith('refs/'),
  state: raw.merged_at ? 'merged' : raw.state === 'open' ? 'open' : 'closed',
  draft: raw.draft ?? false,
  sha: raw.head.sha,
  base: raw.base.ref,
  pushedAt: Date.parse(raw.head.repo?.pushed_at ?? '') || undefined,
  labels: (raw.labels ?? []).map(({ name }) => name),
  description: raw.body ?? '',
  updatedAt: Date.parse(raw.updated_at),
});

export interface RawIssue {
  number: number;
  state: string;
  labels: (string | { name?: string })[] | null;
  updated_at: string;
  pull_request?: object | null;
}

export const pullChangeOf = ({ number, state, labels, updated_at }: RawIssue): PullChange => ({
  number,
  isOpen: state === 'open',
  labels: (labels ?? []).map((label) => (typeof label === 'string' ? label : (label.name ?? ''))),
  updatedAt: Date.parse(updated_at),
});

type RawReviewText = { id: number | bigint; user: User; body: string; state: string; submitted_at?: string };

/** A pending review is a draft that its author has not sent yet. */
export const reviewTextsOf = (pull: number, reviews: RawReviewText[]): Comment[] =>
  reviews
    .filter(({ state, body }) => body && state !== 'PENDING')
    .map(({ id, user, body, submitted_at = '' }) => {
      const at = Date.parse(submitted_at);
      return { id: Number(id), pull, author: user?.login ?? '', body, createdAt: at, updatedAt: at };
    });

/** Both forges ignore case in the names of accounts and labels. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const isTrustedBot = ({ trustedBots }: ForgeConfig, user: string): boolean =>
  trustedBots.some((bot) => sameName(bot, user));

export interface RawComment {
  id: number | bigint;
  html_url: string;
  body?: string;
  user: User;
  created_at: string;
  updated_at: string;
}

export function commentOf(raw: RawComment): Comment {
  const pull = /\/pulls?\/(\d+)#/.exec(raw.html_url)?.[1];
  return {
    id: Number(raw.id),
    pull: pull ? Number(pull) : undefined,
    author: raw.user?.login ?? '',
    body: raw.body ?? '',
    createdAt: Date.parse(raw.created_at),
    updatedAt: Date.parse(raw.updated_at),
  };
}

const STATES: Record<string, Check['state']> = {
  pending: 'pending',
  success: 'passed',
  skipped: 'skipped',
  neutral: 'skipped',
  cancelled: 'cancelled',
};

/** Translates a forge's name for a check's state. A name that landq does not know counts as a failure. */
export const stateOf = (state: string): Check['state'] => STATES[state] ?? 'failed';

export const statusBody = ({
  state,
  description,
  url,
}: Status): Omit<Status, 'url'> & { context: string; target_url?: string } => ({
  context: OWN_CHECK,
  state,
  // GitHub refuses more than 140 characters, and characters above U+FFFF, such as most emoji.
  description: shortened(description.replace(/[\u{10000}-\u{10ffff}]/gu, ''), 140),
  target_url: url,
});

/**
 * Keeps each user's latest review. `reviews` must be oldest first. A dismissed review is given as null, and
 * cancels that user's earlier reviews.
 */
export function latestReviews(reviews: [user: string, approves: boolean | null][]): Reviews {
  const last = [...new Map(reviews)];
  const usersWith = (approval: boolean): string[] =>
    last.filter(([, approves]) => approves === approval).map(([user]) => user);
  return { approvedBy: usersWith(true), blockedBy: usersWith(false) };
}

/** `pushes` are oldest first. It returns nothing unless they lead from `since` to `head`. */
export function pushersAmong(
  pushes: { head?: string; by: string }[],
  head: string,
  since?: string,
): string[] | undefined {
  if (pushes.at(-1)?.head !== head) return undefined;
  const known = since === undefined ? -1 : pushes.findLastIndex((push) => push.head === since);
  if (since !== undefined && known < 0) return undefined;
  return [...new Set(pushes.slice(known + 1).map(({ by }) => by))];
}

export const isoSeconds = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');
