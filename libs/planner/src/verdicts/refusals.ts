import type { Batch, Refusals } from '../snapshot';

// The rule for failures also holds for pushes. The remote refuses a batch, accepts another, and refuses the first again.

/** Pushes are quick, and a short refusal should not reorder the line. So only this many in a row are one failure. */
const REFUSALS_IN_A_FAILURE = 7;

const hasFailed = ({ refusals }: Batch): boolean => (refusals?.inARow ?? 0) >= REFUSALS_IN_A_FAILURE;

export const isRefusedForGood = (batch: Batch): boolean =>
  hasFailed(batch) && batch.refusals?.isSecondTry === true;

/** Returns the batches to set aside, so that the remote is offered another. After the first, one refusal is enough. */
export function refusedAmong(batches: readonly Batch[]): Batch[] {
  const refused = batches.some(hasFailed) ? batches.filter(({ refusals }) => refusals?.inARow) : [];
  // One is pushed again only if all of them are back in the line, where they must stay while that push lasts.
  return refused.some(({ landing }) => landing) ? [] : refused;
}

export const afterRefusal = (before: Refusals | null | undefined): Refusals => ({
  inARow: (before?.inARow ?? 0) + 1,
  isSecondTry: before?.isSecondTry ?? false,
});

/**
 * Returns where each refused batch stands once the remote has accepted a push. If it had refused that push too, the
 * cause lay with the remote, and nothing is held against anyone.
 */
export const afterAcceptedPush = (accepted: readonly (Refusals | null | undefined)[]): Refusals => ({
  inARow: 0,
  isSecondTry: accepted.every((refusals) => !refusals?.inARow),
});
