import { holdsSlot, isFailure } from '@landq/contracts';
import { stepAfter, type Trial } from '@landq/planner';
import type { DecidedCommit } from '@landq/storage';
import { counts } from './choose';
import type { ValidationRow } from './validations';

type Suspect = Pick<DecidedCommit, 'n' | 'covers' | 'decidedAt'>;
type Run = Pick<ValidationRow, 'commitN' | 'purpose' | 'status' | 'covers' | 'createdAt' | 'endedAt'>;

export type Confirmation =
  { step: 'validate-parent'; failures: number } | { step: 'validate-suspect' | 'wait' | 'confirmed' };

const trialOf = ({ covers, createdAt, endedAt }: Run): Trial => ({
  covers: covers ?? [],
  startedSec: createdAt / 1000,
  endedSec: (endedAt ?? Infinity) / 1000,
});

/** The next step towards the evidence that the planner's rule needs, before the first red commit is called the culprit. */
export function confirmationOf({ n, covers, decidedAt }: Suspect, runs: Run[]): Confirmation {
  const since = runs.filter((run) => run.createdAt >= decidedAt && run.purpose !== 'scope' && counts(run));
  const ofParent = since.filter(({ commitN }) => commitN === n - 1);
  const own = since.filter(({ commitN }) => commitN === n);
  // One that ended as an error waits for its dead letter.
  if ([...ofParent, ...own].some(({ status }) => holdsSlot(status) || status === 'error'))
    return { step: 'wait' };

  const step = stepAfter(
    { covers, endedSec: decidedAt / 1000 },
    ofParent.filter(({ status }) => status === 'passed').map(trialOf),
    own.filter(({ status }) => isFailure(status)).map(trialOf),
  );
  if (step === 'check-ci') return { step: 'validate-parent', failures: ofParent.length };
  return { step: step === 'try-again' ? 'validate-suspect' : 'confirmed' };
}
