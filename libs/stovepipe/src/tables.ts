import type { Purpose, ValidationStatus, Verdict } from '@landq/contracts';
import { table } from '@landq/database';

export interface StovepipeRow {
  queue: string;
  /** The target as last seen, and that commit's number. */
  head: string | null;
  lastCommit: number;
  /** The first commit since the history was last rewritten. */
  since: number;
  /** The newest green commit from `since` on, or 0. */
  floor: number;
  /** The bookmark. After a rewrite it stays in the old history until the new one has a green commit. */
  green: string | null;
  greenCommit: number;
  lastValidation: number;
  /** Landings from this number on may not be beneath `head` yet. */
  unseenLanding: number;
  promoted: string | null;
  /** Why the `promote` branch is not at the bookmark. */
  promoteNote: string | null;
}
export const stovepipes = table<StovepipeRow>('stovepipes', { key: ['queue'] });

/** One step along the target's first parents: a direct commit, or all of one request. */
export interface CommitRow {
  queue: string;
  n: number;
  sha: string;
  /** The step before it, where that is known. */
  parent: string | null;
  subject: string;
  author: string;
  request: number | null;
  /** The target was rewound to it, so as a bookmark it would be a step back. */
  behind: boolean;
  /** It never changes once it is set, and nor does `redScopes`. */
  verdict: Verdict | null;
  validation: number | null;
  covers: string[] | null;
  /** Null until each covered scope of a red commit has been tried alone. */
  redScopes: string[] | null;
  /** The number of the first bad commit, which may be its own. */
  culprit: number | null;
  revert: number | null;
  revertOnRemote: boolean;
  createdAt: number;
  decidedAt: number | null;
}
export const targetCommits = table<CommitRow>('target_commits', {
  key: ['queue', 'n'],
  json: ['covers', 'redScopes'],
  flags: ['behind', 'revertOnRemote'],
});

export interface ValidationRow {
  queue: string;
  n: number;
  commitN: number;
  purpose: Purpose;
  status: ValidationStatus;
  headSha: string;
  baseSha: string | null;
  /** Null until whoever starts it has asked git. */
  covers: string[] | null;
  rerun: number;
  detail: string | null;
  url: string | null;
  leaseUntil: number | null;
  deadline: number | null;
  createdAt: number;
  endedAt: number | null;
}
export const validations = table<ValidationRow>('validations', { key: ['queue', 'n'], json: ['covers'] });

export const validationRun = (n: number): string => `validation/${n}`;
