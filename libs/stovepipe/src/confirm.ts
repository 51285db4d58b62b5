import { isFailure } from '@landq/contracts';
import { coversAll } from '@landq/planner';
import type { DecidedCommit, ValidationRow } from '@landq/storage';
import { counts } from './choose';

type Suspect = Pick<DecidedCommit, 'n' | 'validation' | 'covers' | 'decidedAt'>;
type Run = Pick<ValidationRow, 'n' | 'commitN' | 'purpose' | 'status' | 'covers' | 'createdAt'>;

export type Confirmation =
  { step: 'validate-parent'; failures: number } | { step: 'validate-suspect' | 'wait' | 'confirmed' };

const wholeRunsOf = (commitN: number, runs: Run[]): Run[] =>
  runs.filter((run) => run.commitN === commitN && run.purpose !== 'scope' && counts(run));

/** Whether a red commit has passed since, which shows that its failure was not its own doing. */
export const isCleared = (commit: { n: number; verdict: string | null }, runs: Run[]): boolean =>
  commit.verdict === 'red' && wholeRunsOf(commit.n, runs).some(({ status }) => status === 'passed');

/**
 * The next step towards the evidence that a revert needs: the parent passes after the suspect has failed, and the
 * suspect then fails again. One outage cannot explain all three results.
 */
export function confirmationOf(suspect: Suspect, runs: Run[]): Confirmation {
  const secondTry = wholeRunsOf(suspect.n, runs).findLast(({ n }) => n > suspect.validation);
  if (secondTry) return { step: isFailure(secondTry.status) ? 'confirmed' : 'wait' };

  const ofParent = wholeRunsOf(suspect.n - 1, runs).filter(
    ({ createdAt, covers }) => createdAt >= suspect.decidedAt && coversAll(covers ?? [], suspect.covers),
  );
  const latest = ofParent.at(-1);
  if (!latest || isFailure(latest.status)) return { step: 'validate-parent', failures: ofParent.length };
  return { step: latest.status === 'passed' ? 'validate-suspect' : 'wait' };
}
