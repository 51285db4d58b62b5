import { OWN_CHECK } from '@landq/contracts';
import type { Check, Comment, Pull, Reviews, Status } from './forge';

// Gitea's API follows GitHub's, so these parts of their replies are read the same way.

type User = { login: string } | null;
type Side = { ref: string; sha: string; repo: { id: number | bigint; pushed_at?: string | null } | null };

export interface RawPull {
  number: number;
  html_url: string;
  title: string;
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
});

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

/** A word that is new to landq is never a pass. */
export const stateOf = (word: string): Check['state'] => STATES[word] ?? 'failed';

export const statusBody = ({
  state,
  description,
  url,
}: Status): Omit<Status, 'url'> & { context: string; target_url?: string } => ({
  context: OWN_CHECK,
  state,
  // GitHub refuses more than 140 characters, and any outside the basic plane.
  description: description.replace(/[\u{10000}-\u{10ffff}]/gu, '').slice(0, 140),
  target_url: url,
});

/** `verdicts` are oldest first; a dismissed one is null, and voids those before it. */
export function lastWords(verdicts: [user: string, approves: boolean | null][]): Reviews {
  const last = [...new Map(verdicts)];
  const whoSaid = (word: boolean): string[] => last.filter(([, said]) => said === word).map(([user]) => user);
  return { approvedBy: whoSaid(true), blockedBy: whoSaid(false) };
}

export const sameLabel = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const isoSeconds = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');
