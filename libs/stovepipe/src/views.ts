import {
  type Culprit,
  isoTime,
  requestId,
  ValidationStatus,
  type ValidationView,
  type VerdictView,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { sharedScope } from '@landq/planner';
import { type BuildWithJobs, commonView } from '@landq/runs';
import {
  type DecidedCommit,
  findLatestRevert,
  getDecidedCommit,
  getRequest,
  listVerdictsFrom,
  type StovepipeRow,
} from '@landq/storage';
import { asValidation } from './validations';

const notKnownGreen = ({ redScopes, covers }: DecidedCommit): string[] => redScopes ?? covers;

export async function culpritOf(
  db: Sql,
  { queue, sha, subject, author, validation, request: n }: DecidedCommit,
): Promise<Culprit> {
  const request = n === null ? undefined : await getRequest(db, queue, n);
  const revert = await findLatestRevert(db, queue, sha);
  const pull = request?.changes.findLast((change) => change.pull)?.pull;
  return {
    sha,
    subject,
    author,
    validation,
    request: n === null ? null : requestId(queue, n),
    submittedBy: request?.history[0]?.actor ?? null,
    pull: pull ? { number: pull.number, url: pull.url } : null,
    agentId: request?.agentId ?? null,
    revert: revert ? requestId(queue, revert.n) : null,
  };
}

export async function verdictView(db: Sql, commit: DecidedCommit): Promise<VerdictView> {
  const { queue, sha, subject, verdict, covers, culprit } = commit;
  return {
    sha,
    subject,
    verdict,
    scopes: covers,
    redScopes: notKnownGreen(commit),
    validation: commit.validation,
    culprit: culprit === null ? null : await culpritOf(db, await getDecidedCommit(db, queue, culprit)),
    at: isoTime(commit.decidedAt),
  };
}

export function validationView(found: BuildWithJobs): ValidationView {
  const { status, purpose, covers, targetSha } = asValidation(found.build);
  const common = commonView(found);
  return {
    ...common,
    status: ValidationStatus.parse(status),
    purpose,
    headSha: common.headSha ?? targetSha,
    scopes: covers,
  };
}

/** The last commit that is green in one scope. A red commit after the bookmark counts if that scope did not fail. */
export async function lastGreenIn(db: Sql, state: StovepipeRow, scope: string): Promise<string | null> {
  const later = await listVerdictsFrom(db, state.queue, state.greenCommit + 1);
  return (
    later.find((commit) => !commit.behind && !sharedScope(notKnownGreen(commit), [scope]))?.sha ?? state.green
  );
}
