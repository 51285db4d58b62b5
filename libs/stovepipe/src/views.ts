import {
  type Culprit,
  isoTime,
  isoTimeOrNull,
  requestId,
  type ValidationView,
  type VerdictView,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { sharedScope } from '@landq/planner';
import { requests } from '@landq/storage';
import { type CommitRow, type StovepipeRow, targetCommits, type ValidationRow } from './tables';

const notKnownGreen = ({ redScopes, covers }: CommitRow): string[] => redScopes ?? covers ?? [];

export async function culpritOf(
  sql: Sql,
  { queue, sha, subject, author, request: n, revert }: CommitRow,
): Promise<Culprit> {
  const request = n === null ? undefined : await requests.get(sql, queue, n);
  const pull = request?.changes.findLast((change) => change.pull)?.pull;
  return {
    sha,
    subject,
    author,
    request: n === null ? null : requestId(queue, n),
    submittedBy: request?.history[0]?.actor ?? null,
    pull: pull ? { number: pull.number, url: pull.url } : null,
    agentId: request?.agentId ?? null,
    revert: revert === null ? null : requestId(queue, revert),
  };
}

/** For a commit that has its verdict. */
export async function verdictView(sql: Sql, commit: CommitRow): Promise<VerdictView> {
  const { queue, sha, subject, verdict, covers, culprit } = commit;
  return {
    sha,
    subject,
    verdict: verdict ?? 'red',
    scopes: covers ?? [],
    redScopes: notKnownGreen(commit),
    validation: Number(commit.validation),
    culprit: culprit === null ? null : await culpritOf(sql, await targetCommits.get(sql, queue, culprit)),
    at: isoTime(Number(commit.decidedAt)),
  };
}

export const validationView = (run: ValidationRow): ValidationView => ({
  id: run.n,
  status: run.status,
  purpose: run.purpose,
  headSha: run.headSha,
  baseSha: run.baseSha,
  scopes: run.covers,
  detail: run.detail,
  url: run.url,
  createdAt: isoTime(run.createdAt),
  endedAt: isoTimeOrNull(run.endedAt),
});

/** Above the bookmark, a red commit is still green in the scopes that did not fail. */
export async function lastGreenIn(sql: Sql, state: StovepipeRow, scope: string): Promise<string | null> {
  const above = await targetCommits.select(
    sql,
    'WHERE queue = ? AND n > ? AND verdict IS NOT NULL AND NOT behind ORDER BY n DESC',
    [state.queue, state.greenCommit],
  );
  return above.find((commit) => !sharedScope(notKnownGreen(commit), [scope]))?.sha ?? state.green;
}
